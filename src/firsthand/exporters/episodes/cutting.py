"""Finding the episodes of an export, and saying what is done in each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from firsthand.base.errors import SettingError
from firsthand.base.records import Object, Recording
from firsthand.base.spans import Interval, difference, grouped, overlap_s
from firsthand.exporters.job import ExportJob
from firsthand.query.questions.bouts import Bout, join_into_bouts
from firsthand.store.bare_spans import BareSpan, spans_in_recordings
from firsthand.store.kinds import OBJECTS
from firsthand.store.reader import reading

# By whether the grasp, and whether the release, was seen: a sentence says only what the video shows.
TASKS = {
    (True, True): "Pick up {} and put it down",
    (True, False): "Pick up {}",
    (False, True): "Put down {}",
    (False, False): "Hold {}",
}
HAS_DETERMINER = re.compile(r"(an?|the|my|our|your|his|her|their|\S+'s) ", re.IGNORECASE)


@dataclass(frozen=True)
class Episode:
    """One object from its grasp to its release, through hand-overs and new grips.

    `held` is that time, and `shown` has the margins too. `holds` are the interactions that it is made of.
    """

    recording: Recording
    object: Object
    holds: list[BareSpan]
    held: Interval
    shown: Interval
    start_seen: bool
    end_seen: bool

    @property
    def name_source(self) -> str:
        """Where the task has the thing's name from: "person", "guess" or "none"."""
        if self.object.name:
            return "person"
        return "guess" if self.object.guessed_label else "none"

    @property
    def task(self) -> str:
        name = self.object.name or "object"
        if self.name_source == "guess":
            name = f"{self.object.guesses[0].name} (guessed)"
        thing = name if HAS_DETERMINER.match(name) else f"the {name}"
        return TASKS[self.start_seen, self.end_seen].format(thing)


def cut_episodes(job: ExportJob) -> list[Episode]:
    """Return the episodes that contain any of the job's interactions, in order of recording and start."""
    episodes = sorted(_episodes(job), key=lambda episode: (episode.recording.id, episode.held))
    if not episodes:
        raise SettingError("there are no episodes: nothing was held, or nothing that passes the filters")
    if not job.episodes.skip_cut_off:
        return episodes
    whole = [episode for episode in episodes if episode.start_seen and episode.end_seen]
    if not whole:
        raise SettingError(f"every episode is cut off; without --skip-cut-off there are {len(episodes)}")
    return whole


def _episodes(job: ExportJob) -> Iterator[Episode]:
    recordings = {recording.id: recording for recording in job.timeline.recordings}
    objects = {object.id: object for object in job.timeline.objects}
    chosen_ids = {hold.id for hold in job.timeline.interactions}
    # The holds that were filtered out are joined too, or a hand-over would pass for a release.
    with reading(job.memory_path) as reader:
        all_holds = sorted(spans_in_recordings(reader, OBJECTS, recordings))

    for (recording_id, object_id), holds in grouped(all_holds, lambda hold: (hold.recording, hold.owner)).items():
        if object_id not in objects:
            continue
        for bout in join_into_bouts(holds):
            if any(hold.id in chosen_ids for hold in bout.holds):
                yield _episode(recordings[recording_id], objects[object_id], bout, job.episodes.margin_s)


def _episode(recording: Recording, object: Object, bout: Bout, margin_s: float) -> Episode:
    held = Interval(bout.span.start_s, bout.span.end_s)
    with_margins = Interval(max(held.start_s - margin_s, 0.0), min(held.end_s + margin_s, recording.duration_s))
    # A margin stops at a gap in the video.
    parts = difference(with_margins, [Interval(*gap) for gap in recording.gaps])
    touched = [part for part in parts if overlap_s(part, held)] or [held]
    return Episode(
        recording=recording,
        object=object,
        holds=bout.holds,
        held=held,
        shown=Interval(touched[0].start_s, touched[-1].end_s),
        start_seen=bool(bout.opening[0].start_seen),
        end_seen=bool(bout.closing[0].end_seen),
    )
