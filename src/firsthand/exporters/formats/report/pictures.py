"""The pictures of a report's objects and places."""

import io
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

from PIL import Image, ImageOps

from firsthand.query.pictures import identity_picture
from firsthand.store.kinds import KINDS
from firsthand.store.reader import reading

MOST_PICTURES = 1200
PICTURE_SIZE = 92, 72  # twice as shown, for print and dense screens
PICTURES_A_READ = 100  # a long read would hold up indexing


class ReportPictures:
    """Collects the pictures that a page shows. Each is a class of the style sheet, so the page holds it only once."""

    def __init__(self, memory_path: Path) -> None:
        self._memory_path = memory_path
        self._shown: dict[str, tuple[str, int]] = {}

    def css_class(self, kind: str, id: int) -> str:
        """Return the class that shows an object or a place, and note that the page needs its picture."""
        css_class = f"{kind}-{id}"
        self._shown[css_class] = kind, id
        return css_class

    def data_uris(self) -> list[tuple[str, str]]:
        """Return the class and the data URI of the pictures that were asked for first."""
        wanted = list(self._shown.items())[:MOST_PICTURES]
        uris = []
        for first in range(0, len(wanted), PICTURES_A_READ):
            with reading(self._memory_path) as reader:
                for css_class, (kind, id) in wanted[first : first + PICTURES_A_READ]:
                    jpeg = identity_picture(reader, KINDS[kind], id)
                    uri = _data_uri(jpeg) if jpeg else None
                    if uri:
                        uris.append((css_class, uri))
        return uris


def _data_uri(jpeg: bytes) -> str | None:
    """Return the picture at the report's size, or None if it is damaged, which should not cost the report."""
    with suppress(OSError, Image.DecompressionBombError):
        small = io.BytesIO()
        picture = Image.open(io.BytesIO(jpeg))
        ImageOps.fit(picture, PICTURE_SIZE).save(small, "JPEG", quality=75, optimize=True)
        return f"data:image/jpeg;base64,{b64encode(small.getvalue()).decode()}"
    return None
