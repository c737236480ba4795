"""Everything that a memory says, read at one moment."""

from dataclasses import dataclass, field

from firsthand.base.records import Action, CheckedTime, Interaction, Object, OutOfView, Place, Recording, Visit
from firsthand.base.spans import grouped
from firsthand.store.reader import Reader


@dataclass(frozen=True)
class Timeline:
    """All the records of a memory. Those that have times are in order of recording and start."""

    recordings: list[Recording]
    interactions: list[Interaction]
    visits: list[Visit]
    objects: list[Object]
    places: list[Place]
    actions: list[Action] = field(default_factory=list)
    out_of_view: list[OutOfView] = field(default_factory=list)
    checked_time: list[CheckedTime] = field(default_factory=list)

    def places_by_interaction(self) -> dict[int, list[int]]:
        """Return the ids of the places that were visited during each interaction, in order, by its id."""
        places: dict[int, list[int]] = {}
        first = 0  # visits do not overlap, so those over before one interaction are over before the next
        for interaction in self.interactions:
            while first < len(self.visits) and _end(self.visits[first]) <= _start(interaction):
                first += 1
            last = first
            while last < len(self.visits) and _start(self.visits[last]) < _end(interaction):
                last += 1
            places[interaction.id] = list(dict.fromkeys(visit.place for visit in self.visits[first:last]))
        return places


def read_timeline(reader: Reader) -> Timeline:
    return Timeline(
        recordings=reader.recordings(),
        interactions=reader.interactions(),
        visits=reader.visits(),
        objects=reader.objects(),
        places=reader.places(),
        actions=reader.actions(),
        out_of_view=reader.out_of_view(),
        checked_time=reader.checked_time(),
    )


def by_recording(timeline: Timeline) -> list[Timeline]:
    """Return one timeline for each recording. All of them list every object and place."""
    interactions = grouped(timeline.interactions, lambda interaction: interaction.recording)
    visits = grouped(timeline.visits, lambda visit: visit.recording)
    actions = grouped(timeline.actions, lambda action: action.recording)
    out_of_view = grouped(timeline.out_of_view, lambda absence: absence.recording)
    checked_time = grouped(timeline.checked_time, lambda time: time.recording)
    return [
        Timeline(
            recordings=[recording],
            interactions=interactions[recording.id],
            visits=visits[recording.id],
            objects=timeline.objects,
            places=timeline.places,
            actions=actions[recording.id],
            out_of_view=out_of_view[recording.id],
            checked_time=checked_time[recording.id],
        )
        for recording in timeline.recordings
    ]


def _start(span: Interaction | Visit) -> tuple[int, float]:
    return span.recording, span.start_s


def _end(span: Interaction | Visit) -> tuple[int, float]:
    return span.recording, span.end_s
