"""What a memory knew at one moment, whatever has been indexed since."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from firsthand.base.records import Interaction
from firsthand.fold.fold import Fold, OpenSpan
from firsthand.store.filing import KnownClusters
from firsthand.store.kinds import KINDS, OBJECTS, PLACES
from firsthand.store.reader import Reader, observations_of, reading

MOST_REMEMBERED = 3000  # interactions, and as many visits


class PastSpan(NamedTuple):
    """An interaction or a visit. One that goes on has no end, and one of a thing not yet filed has no owner."""

    recording: int
    start_s: float
    end_s: float
    track: str
    owner: int | None


def known_at(path: Path, recording: int, at_s: float) -> list[PastSpan]:
    """The fold is run again up to then, since a hold gets its object only when it ends, from all of its frames."""
    with reading(path) as reader:
        clusters, settings = KnownClusters(reader, before_recording=recording), reader.settings()
        stored = stored_past(reader, recording, at_s)
        owners = {kind: clusters.owners(reader, kind) for kind in KINDS.values()}
    fold, filed, seen_s = Fold(recording, settings, clusters.knowledge), {one[:4]: one.owner for one in stored}, 0.0
    for observation in observations_of(path, recording, at_s):
        seen_s = observation.time_s
        for one, _ in fold.update([observation]):
            kind, track, id = (
                (OBJECTS, one.hand, one.object) if isinstance(one, Interaction) else (PLACES, "place", one.place)
            )
            if owner := filed.pop((recording, one.start_s, one.end_s, track), None):
                owners[kind][id] = owner
    # What the fold has not given by now is a user's correction, or so recent that only later frames confirmed it.
    sure_s = seen_s - settings.start_window_s - settings.rival_s
    ended = [one for one in stored if one.recording < recording or one[:4] not in filed or one.end_s <= sure_s]
    return with_unfinished(ended, recording, fold.unfinished(), {kind.identity: own for kind, own in owners.items()})


def stored_past(reader: Reader, recording: int, at_s: float) -> list[PastSpan]:
    """Of this recording, and of those that were indexed before it."""
    return [
        PastSpan(*row)
        for kind in KINDS.values()
        for row in reader.execute(
            f"""SELECT recording, start_s, end_s, {kind.track}, {kind.identity} FROM {kind.spans}
                WHERE (recording, start_s) < (?, ?) AND (recording < ?1 OR end_s <= ?2)
                ORDER BY recording DESC, start_s DESC LIMIT ?""",
            (recording, at_s, MOST_REMEMBERED),
        )
    ]


def with_unfinished(
    ended: Iterable[PastSpan], recording: int, unfinished: Sequence[OpenSpan], owners: Mapping[str, Mapping[int, int]]
) -> list[PastSpan]:
    def is_settled(one: PastSpan) -> bool:
        return one.recording < recording or not any(
            other.track == one.track and other.start_s < one.end_s and one.start_s < other.end_s for other in unfinished
        )

    going_on = [
        PastSpan(
            recording,
            one.start_s,
            one.end_s if one.is_over else float("inf"),
            one.track,
            owners[one.kind].get(one.owner or 0),
        )
        for one in unfinished
    ]
    return sorted([*filter(is_settled, ended), *going_on], key=lambda one: one[:4])
