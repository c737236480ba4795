"""True timelines to make questions from: a corrected memory, or label files and their videos."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from firsthand.base.errors import InputError
from firsthand.base.geometry import side_named
from firsthand.base.records import Recording
from firsthand.base.tables.files import read_bytes
from firsthand.evaluation.amb.generating.epic_actions import read_action_spans
from firsthand.evaluation.amb.ground_truth import EITHER, TrueSpan, Truth, View, scratch_memory
from firsthand.evaluation.amb.questions.files import MALFORMED, cause_of
from firsthand.evaluation.amb.videos import recording_of
from firsthand.evaluation.memory import true_spans
from firsthand.evaluation.timeline import UNSURE
from firsthand.exporters.text import distinct_labels, file_stems
from firsthand.query.names import file_names, plain_path
from firsthand.query.search.subjects import checked_box
from firsthand.query.timeline import read_timeline
from firsthand.store.reader import reading


def memory_truths(memory: Path) -> list[Truth]:
    """One for each recording. The questions are only as right as the memory, so correct it first."""
    truths = []
    with reading(memory) as reader:
        timeline, hand_score = read_timeline(reader), reader.settings().hand_score
        objects, places = distinct_labels(timeline.objects), distinct_labels(timeline.places)
        names = file_stems(timeline.recordings)
        for recording in timeline.recordings:
            views = {
                one.time_s: View(one.time_s, [], [hand.box for hand in one.hands if hand.score >= hand_score])
                for one in reader.observations(recording.id)
            }
            visits = reader.visits(recording=recording.id)
            spans = [TrueSpan("place", one.start_s, one.end_s, places[one.place]) for one in visits]
            for use in reader.interactions(recording=recording.id):
                spans.append(TrueSpan(use.hand, use.start_s, use.end_s, objects[use.object]))
                for box in use.boxes:
                    views.setdefault(box[0], View(box[0], [], [])).held.append((use.hand, objects[use.object], box[1:]))
            truths.append(Truth(names[recording.id], recording, spans, list(views.values())))
    return truths


def labelled_truths(
    videos: Mapping[str, Sequence[Path]],
    boxes: Sequence[Path],
    *,
    timelines: Sequence[Path] = (),
    actions: Path | None = None,
    fps: float | None = None,
) -> list[Truth]:
    """`videos` gives each name its files, in order. Nothing is indexed."""
    recordings = {name: recording_of(list(files), fps) for name, files in videos.items()}
    spans = defaultdict[str, list[TrueSpan]](list)
    with scratch_memory() as writer:
        names = {writer.add_recording(): name for name in recordings}
        for id, name in names.items():
            writer.set_files(id, recordings[name].parts)
            writer.set_progress(id, recordings[name].duration_s)
        for one in (one for table in timelines for one in true_spans(writer, table)):
            spans[names[one.recording]].append(TrueSpan(one.track, one.start_s, one.end_s, str(one.label)))
    acted, frames = read_action_spans(actions) if actions else {}, [one for file in boxes for one in _frames(file)]
    truths = []
    for name, recording in recordings.items():
        own = spans[name] + [
            one._replace(start_s=part.offset_s + one.start_s, end_s=part.offset_s + one.end_s)
            for part in recording.parts
            for one in acted.get(Path(part.path).stem, ())
        ]
        views = [_identified(view, own) for view in _views_of(recording, frames)]
        truths.append(Truth(name, recording, [sided for span in own for sided in _sided(span, views)], views))
    return truths


def _frames(file: Path) -> Iterator[tuple[str, View]]:
    """JSON lines, each with a `source`, a `time_s` and `hands`."""
    try:
        lines = read_bytes(file).splitlines()
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    for number, line in enumerate(lines, 1):
        try:
            if line.strip() and (frame := json.loads(line))["time_s"] is not None:
                yield plain_path(frame["source"]), _view(frame)
        except MALFORMED as error:
            raise InputError(f"{file}, line {number}: {cause_of(error)}") from error


def _view(frame: dict[str, Any]) -> View:
    if not 0 <= (time_s := float(frame["time_s"])) < math.inf:
        raise ValueError(f"its time_s is {time_s}")
    held = [
        (side_named(hand["side"]), " ".join(str(one.get("name")).casefold().split()), checked_box(one["box"]))
        for hand in frame["hands"]
        for one in hand.get("held") or ()
    ]
    return View(time_s, held, [checked_box(hand["box"]) for hand in frame["hands"] if "box" in hand])


def _views_of(recording: Recording, frames: list[tuple[str, View]]) -> Iterator[View]:
    """Frames of other videos are passed over."""
    for part in recording.parts:
        names = set(file_names(part.path))
        own = (view for source, view in frames if source in names and view.time_s < part.duration_s)
        yield from (view._replace(time_s=part.offset_s + view.time_s) for view in own)


def _identified(view: View, spans: list[TrueSpan]) -> View:
    """A box takes the timeline's label: the one of its name, or else the only one that its hand can be holding."""
    now = [span for span in spans if span.start_s <= view.time_s < span.end_s]
    held = []
    for side, name, box in view.held:
        own = {span.label for span in now if span.track == side}
        if name not in own | {span.label for span in now if span.track == EITHER}:
            name = own.pop() if len(own) == 1 == sum(one[0] == side for one in view.held) else UNSURE
        held.append((side, name, box))
    return view._replace(held=held)


def _sided(span: TrueSpan, views: list[View]) -> list[TrueSpan]:
    """Actions name no hand, but a frame that shows the object in one does."""
    if span.track != EITHER or span.label == UNSURE:
        return [span]
    during = (view for view in views if span.start_s <= view.time_s < span.end_s)
    sides = {side for view in during for side, label, _ in view.held if label == span.label}
    return [span._replace(track=side) for side in sorted(sides)] or [span]
