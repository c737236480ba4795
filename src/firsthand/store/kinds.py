"""The two kinds of thing that a memory knows."""

from typing import Literal, NamedTuple

KindName = Literal["object", "place"]


class Kind(NamedTuple):
    """Objects with their interactions, or places with their visits: most code treats the two alike."""

    identity: KindName  # also the column of a span that names it
    span: str
    track: str  # SQL for a span's lane of the timeline

    @property
    def identities(self) -> str:
        return f"{self.identity}s"

    @property
    def spans(self) -> str:
        return f"{self.span}s"


OBJECTS = Kind("object", "interaction", "hand")
PLACES = Kind("place", "visit", "'place'")
KINDS: dict[str, Kind] = {kind.identity: kind for kind in (OBJECTS, PLACES)}
