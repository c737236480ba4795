"""Index, correct, forget, interrupt, resume, rebuild and undo in any order, against the promises to users."""

import random
import shutil
from collections import defaultdict
from contextlib import suppress
from itertools import pairwise
from uuid import uuid4

import pytest
from support import STEP_S, memory_of, random_correction, random_observations

import firsthand
from firsthand import PAPER, SettingError, Settings
from firsthand.base.records import RecordedFile
from firsthand.base.spans import Interval, difference, length_s, lies_within, overlap_s
from firsthand.corrections.times import SHORTEST_S
from firsthand.indexing.folding import RecordingFold, ResumedFold, reopen
from firsthand.store.filing import SpanFiler
from firsthand.store.reader import reading
from firsthand.store.writer import writing

OTHER_SETTINGS = [
    Settings(),
    PAPER,
    Settings(hindsight=False),
    Settings(object_score=1),
    Settings(object_similarity=-1, place_similarity=-1),
    Settings(start_s=1.5, free_s=3, visit_start_s=2),
]
TABLES = ("recordings", "interactions", "visits", "objects", "places")


class Study:
    """A memory, the things that can happen to it, and what must hold after each."""

    def __init__(self, path, seed):
        self.rng = random.Random(seed)
        self.memory = memory_of(path, random_observations(seed), settings=Settings(hindsight=seed % 3 > 0))
        self.footage = {1: random_observations(seed)}
        self.undo_states = []  # for as long as nothing but corrections has happened
        self.drawn = []  # for each correction, the spans that it made
        self.before_run = None  # as the last correction before or during a run left it
        self.dead_ids = defaultdict(set)

    def correct(self):
        before = self.memory.timeline()
        with suppress(SettingError, IndexError):
            random_correction(self.memory, self.rng)
            self.undo_states.append(before)
            self.drawn.append(times(self.memory.timeline()) - times(before))

    def accept(self):
        before = self.memory.timeline()
        corrections = self.memory.corrections()
        with suppress(SettingError, IndexError):
            if self.rng.random() < 0.5:
                self.memory.check(interactions=[self.rng.choice(before.interactions).id], coder="Ana")
            else:
                recording = self.rng.choice(before.recordings)
                start_s = self.rng.uniform(0, recording.duration_s)
                self.memory.check(recording=recording.id, start_s=start_s, end_s=min(start_s + 8, recording.duration_s))
        if self.memory.corrections() != corrections:
            self.undo_states.append(before)
            self.drawn.append(set())

    def undo(self):
        self.memory.undo()
        self.drawn[-1:] = []
        if self.undo_states:
            assert self.memory.timeline() == self.undo_states.pop()

    def index(self):
        self.before_run = self.memory.timeline()
        seen = random_observations(self.rng.random())
        with writing(self.memory.path) as writer:
            recording = writer.add_recording()
            writer.set_files(recording, [RecordedFile(f"/gone/{recording}.mp4", uuid4().hex, 0, len(seen) * STEP_S)])
            self.footage[recording] = seen
            self._fold_on(writer, RecordingFold.begin(writer, recording, SpanFiler(writer)), recording, 0.0)
        self._check_others_stay(self.before_run, recording)

    def resume(self):
        before = self.memory.timeline()
        if not before.recordings:
            return
        recording = min(before.recordings, key=lambda recording: (recording.complete, self.rng.random()))
        self.before_run = before
        with writing(self.memory.path) as writer:
            start_s = reopen(writer, recording.id, 1e9) if recording.complete else recording.duration_s
            self._fold_on(writer, ResumedFold(writer, recording.id), recording.id, start_s)
        before = self.before_run
        self._check_others_stay(before, recording.id)
        assert checked_part(self.memory.timeline()) == checked_part(before)

        after = self.memory.timeline()
        owners = {span.id: span.object for span in after.interactions}
        names = {thing.id for thing in before.objects if thing.name}
        if recording.complete:
            named = [span for span in before.interactions if span.object in names]
            assert all(owners.get(span.id, span.object) == span.object for span in named)

    def rebuild_as_it_is(self):
        before = self.memory.timeline()
        self.memory.rebuild()
        assert self.memory.timeline() == before

    def rebuild(self):
        before = self.memory.timeline()
        corrections = self.memory.corrections()
        self.memory.rebuild(self.rng.choice(OTHER_SETTINGS))
        after = self.memory.timeline()
        assert self.memory.corrections() == corrections
        assert checked_part(after) == checked_part(before)
        assert self._users_spans(before) <= times(after)

        names = {thing.id: thing.name for thing in before.objects if thing.name}
        owners = {span.id: span.object for span in after.interactions}
        assert all(
            owners.get(span.id, span.object) == span.object for span in before.interactions if span.object in names
        )
        assert all(thing.name == names.get(thing.id, thing.name) for thing in after.objects)
        self.undo_states = []

    def forget(self):
        before = self.memory.timeline()
        if not before.recordings:
            return
        recording = self.rng.choice(before.recordings).id
        self.memory.delete_recording(recording)
        self._check_others_stay(before, recording)

        after = self.memory.timeline()
        gone = {thing.name for thing in before.objects + before.places} - {None}
        gone -= {thing.name for thing in after.objects + after.places}
        content = self.memory.path.read_bytes()
        passed_on = any(summary.startswith("Merge") for summary in self.memory.corrections())
        assert passed_on or not [name for name in gone if name.encode() in content]
        self.dead_ids["recordings"].add(recording)
        for table in ("interactions", "visits"):
            self.dead_ids[table] |= {span.id for span in getattr(before, table) if span.recording == recording}
        self.drawn = []

    def forget_time(self):
        before = self.memory.timeline()
        if not before.recordings:
            return
        recording = self.rng.choice(before.recordings).id
        start_s = self.rng.uniform(0, len(self.footage[recording]) * STEP_S)
        forgotten = Interval(start_s, start_s + self.rng.choice([0.1, 2, 15]))
        expected = [time_outside(state, recording, forgotten) for state in [*self.undo_states, before]]
        self.memory.forget(recording, *forgotten)
        self.drawn = []
        self._check_others_stay(before, recording)

        # Each undo leads to a state that there was, less that time.
        copy = firsthand.open(shutil.copy(self.memory.path, self.memory.path.with_name("copy")))
        states = [copy.timeline()]
        while copy.undo():
            states.append(copy.timeline())
        assert time_outside(states[0], recording, forgotten) == expected[-1]
        assert expected[0] in [time_outside(state, recording, forgotten) for state in states]
        for state in states:
            spans = [span for span in state.interactions + state.visits if span.recording == recording]
            assert not [span for span in spans if overlap_s(span, forgotten)]

    def check(self):
        timeline = self.memory.timeline()
        with reading(self.memory.path) as reader:
            for recording in timeline.recordings:
                seen_s = [seen.time_s for seen in reader.observations(recording.id) if not seen.is_gap]
                holds = [hold for hold in timeline.interactions if hold.recording == recording.id]
                seen_s += [box[0] for hold in holds for box in hold.boxes]
                assert not [time_s for time_s in seen_s if lies_within(time_s, recording.forgotten)]
        for table in TABLES:
            assert not self.dead_ids[table] & {row.id for row in getattr(timeline, table)}
        visits = pairwise(timeline.visits)
        assert all(first.end_s <= second.start_s for first, second in visits if first.recording == second.recording)

    def _fold_on(self, writer, fold, recording, start_s):
        seen = self.footage[recording]
        end_s = min(start_s + self.rng.choice([10, 20, 1000]), len(seen) * STEP_S)
        middle_s = self.rng.uniform(start_s, end_s) // STEP_S * STEP_S
        fold.add([observation for observation in seen if start_s <= observation.time_s < middle_s])
        if self.rng.random() < 0.5:
            fold.file_spans()
            writer.set_progress(recording, middle_s)
            writer.commit()
            with writer.paused():
                self._correct_meanwhile()
        fold.add([observation for observation in seen if middle_s <= observation.time_s < end_s])
        is_finished = end_s == len(seen) * STEP_S
        if is_finished:
            fold.finish(end_s)
        else:
            fold.file_spans()
        writer.set_progress(recording, end_s, "complete" if is_finished else "indexing")
        writer.commit()

    def _correct_meanwhile(self):
        self.undo_states = []
        for event in self.rng.choices([self.correct, self.accept, self.undo], [5, 1, 1], k=4):
            event()
        self.before_run = self.memory.timeline()

    def _check_others_stay(self, before, recording):
        after = self.memory.timeline()
        for table in ("interactions", "visits"):
            others = [
                [span for span in getattr(state, table) if span.recording != recording] for state in (before, after)
            ]
            assert others[0] == others[1]
        names = {thing.id: thing.name for thing in before.objects}
        assert all(thing.name == names.get(thing.id, thing.name) for thing in after.objects)
        if any(known.id == recording for known in after.recordings):
            assert self._users_spans(before) <= times(after)
        self.undo_states = []

    def _users_spans(self, timeline):
        return set().union(*self.drawn) & times(timeline)


def times(timeline):
    spans = timeline.interactions + timeline.visits
    return {(span.id, span.recording, getattr(span, "hand", "place"), span.start_s, span.end_s) for span in spans}


def time_outside(timeline, recording, forgotten):
    """Return the owner and the times of every span, with the forgotten time cut out."""
    return {
        (span.recording, getattr(span, "hand", "place"), getattr(span, "object", None) or span.place, part)
        for span in timeline.interactions + timeline.visits
        for part in difference(span, [forgotten] if span.recording == recording else [])
        if length_s(part) >= SHORTEST_S
    }


def checked_part(timeline):
    """The checked time, the checked spans, and whatever else lies in checked time."""

    def is_in_checked_time(span):
        lane = span.recording, getattr(span, "hand", "place")
        return any((time.recording, time.track) == lane and overlap_s(time, span) for time in timeline.checked_time)

    spans = timeline.interactions + timeline.visits
    return timeline.checked_time, [span for span in spans if span.checked or is_in_checked_time(span)]


@pytest.mark.parametrize("seed", range(6))
def test_the_promises_hold_in_any_order(tmp_path, seed):
    study = Study(tmp_path / "m", seed)
    weights = {"correct": 10, "undo": 2, "index": 2, "resume": 3, "rebuild": 2, "rebuild_as_it_is": 1, "forget": 1}
    weights["forget_time"] = 2
    weights["accept"] = 4
    for event in study.rng.choices(list(weights), list(weights.values()), k=40):
        getattr(study, event)()
        study.check()
    while study.memory.undo():
        study.check()
    assert not [thing for thing in study.memory.objects() + study.memory.places() if thing.name]
    assert checked_part(study.memory.timeline()) == ([], [])
