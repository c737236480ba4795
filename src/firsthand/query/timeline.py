"""Everything that a memory says, read at one moment."""

from dataclasses import dataclass, field

from firsthand.base.records import Action, Interaction, Object, Place, Recording, Visit
from firsthand.store.reader import Reader


@dataclass(frozen=True)
class Timeline:
    """Interactions, visits and actions are in order of recording and start."""

    recordings: list[Recording]
    interactions: list[Interaction]
    visits: list[Visit]
    objects: list[Object]
    places: list[Place]
    actions: list[Action] = field(default_factory=list)

    def places_by_interaction(self) -> dict[int, list[int]]:
        """The places that were visited during each interaction, in order."""
        places: dict[int, list[int]] = {}
        first = 0  # visits do not overlap, so those over before one interaction are over before the next
        for one in self.interactions:
            while first < len(self.visits) and _end(self.visits[first]) <= (one.recording, one.start_s):
                first += 1
            last = first
            while last < len(self.visits) and _start(self.visits[last]) < _end(one):
                last += 1
            places[one.id] = list(dict.fromkeys(visit.place for visit in self.visits[first:last]))
        return places


def read_timeline(reader: Reader) -> Timeline:
    spans = reader.interactions(), reader.visits()
    return Timeline(reader.recordings(), *spans, reader.objects(), reader.places(), reader.actions())


def _start(span: Interaction | Visit) -> tuple[int, float]:
    return span.recording, span.start_s


def _end(span: Interaction | Visit) -> tuple[int, float]:
    return span.recording, span.end_s
