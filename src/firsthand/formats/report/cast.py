"""The objects and places of a report, with their names and pictures."""

from base64 import b64encode

from firsthand.formats.job import Job
from firsthand.formats.lanes import Labels
from firsthand.formats.report.markup import Markup, tag
from firsthand.query.pictures import identity_picture
from firsthand.query.statistics import Usage
from firsthand.store.reader import reading
from firsthand.store.schema import KINDS

MOST_PICTURES = {"object": 200, "place": 60}


class Cast:
    """A picture is a class of the style sheet, so the page holds it once however often it is shown."""

    def __init__(self, job: Job, overall: Usage) -> None:
        self.labels = Labels(job.timeline)
        with reading(job.memory_path) as reader:
            self._pictures = {
                f"{kind}-{id}": jpeg
                for kind, most in MOST_PICTURES.items()
                for id, _ in overall.ranked(kind)[:most]
                if (jpeg := identity_picture(reader, KINDS[kind], id))
            }

    def style(self) -> str:
        return "".join(
            f".{name}{{background-image:url(data:image/jpeg;base64,{b64encode(jpeg).decode()})}}\n"
            for name, jpeg in self._pictures.items()
        )

    def label(self, kind: str, id: int) -> str:
        return (self.labels.objects if kind == "object" else self.labels.places)[id]

    def picture(self, kind: str, id: int) -> Markup:
        return tag(f"span.picture.{kind}-{id}" if f"{kind}-{id}" in self._pictures else "span.picture")

    def shown(self, kind: str, id: int) -> Markup:
        return tag("span.named", self.picture(kind, id), tag("span", self.label(kind, id)))
