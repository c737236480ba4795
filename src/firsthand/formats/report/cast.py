"""The objects and places of a report, with their names and pictures."""

import io
from base64 import b64encode
from contextlib import suppress

from PIL import Image, ImageOps

from firsthand.formats.job import Job
from firsthand.formats.lanes import Labels
from firsthand.formats.report.markup import Markup, tag
from firsthand.query.pictures import identity_picture
from firsthand.store.reader import reading
from firsthand.store.schema import KINDS

MOST_PICTURES = 1200
PICTURE_SIZE = 92, 72  # twice as shown, for print and dense screens
PICTURES_A_READ = 100  # a long read would hold up indexing


class Cast:
    """A picture is a class of the style sheet, so the page holds it once however often it is shown."""

    def __init__(self, job: Job) -> None:
        self.labels, self._memory_path = Labels(job.timeline), job.memory_path
        self._shown: dict[tuple[str, int], None] = {}

    def label(self, kind: str, id: int) -> str:
        return (self.labels.objects if kind == "object" else self.labels.places)[id]

    def picture(self, kind: str, id: int) -> Markup:
        self._shown[kind, id] = None
        return tag(f"span.picture.{kind}-{id}")

    def shown(self, kind: str, id: int) -> Markup:
        return tag("span.named", self.picture(kind, id), tag("span", self.label(kind, id)))

    def style(self) -> str:
        """The pictures that were asked for first."""
        wanted, rules = list(self._shown)[:MOST_PICTURES], []
        for first in range(0, len(wanted), PICTURES_A_READ):
            with reading(self._memory_path) as reader:
                rules += [
                    f".{kind}-{id}{{background-image:url({uri})}}\n"
                    for kind, id in wanted[first : first + PICTURES_A_READ]
                    if (jpeg := identity_picture(reader, KINDS[kind], id)) and (uri := _data_uri(jpeg))
                ]
        return "".join(rules)


def _data_uri(jpeg: bytes) -> str | None:
    """None for a damaged picture, which is no reason to go without the report."""
    with suppress(OSError, Image.DecompressionBombError):
        small = io.BytesIO()
        ImageOps.fit(Image.open(io.BytesIO(jpeg)), PICTURE_SIZE).save(small, "JPEG", quality=75, optimize=True)
        return f"data:image/jpeg;base64,{b64encode(small.getvalue()).decode()}"
    return None
