"""True timelines to make questions from: a corrected memory, or label files and their videos."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from firsthand.base.records import Recording
from firsthand.evaluation.amb.generating.box_files import read_boxed_frames
from firsthand.evaluation.amb.generating.epic_actions import read_action_spans
from firsthand.evaluation.amb.ground_truth import EITHER, BoxedFrame, GroundTruth, TrueSpan, scratch_memory
from firsthand.evaluation.amb.videos import recording_of
from firsthand.evaluation.memory import true_spans
from firsthand.evaluation.timeline import UNSURE
from firsthand.exporters.text import distinct_labels, file_stems
from firsthand.query.names import file_names
from firsthand.query.timeline import read_timeline
from firsthand.store.reader import Reader, reading


def memory_truths(memory: Path) -> list[GroundTruth]:
    """Return a truth for each recording. The questions are only as right as the memory, so correct it first."""
    truths = []
    with reading(memory) as reader:
        timeline = read_timeline(reader)
        objects = distinct_labels(timeline.objects)
        places = distinct_labels(timeline.places)
        names = file_stems(timeline.recordings)
        for recording in timeline.recordings:
            frames = _frames_with_hands(reader, recording.id)
            visits = reader.visits(recording=recording.id)
            spans = [TrueSpan("place", visit.start_s, visit.end_s, places[visit.place]) for visit in visits]
            for hold in reader.interactions(recording=recording.id):
                label = objects[hold.object]
                spans.append(TrueSpan(hold.hand, hold.start_s, hold.end_s, label))
                for timed_box in hold.boxes:
                    time_s = timed_box[0]
                    frame = frames.setdefault(time_s, BoxedFrame(time_s, [], []))
                    frame.held.append((hold.hand, label, timed_box[1:]))
            truths.append(GroundTruth(names[recording.id], recording, spans, list(frames.values())))
    return truths


def labelled_truths(
    videos: Mapping[str, Sequence[Path]],
    boxes: Sequence[Path],
    *,
    timelines: Sequence[Path] = (),
    actions: Path | None = None,
    fps: float | None = None,
) -> list[GroundTruth]:
    """Return a truth for each video, from label files alone. `videos` gives each name its files, in order."""
    recordings = {name: recording_of(list(files), fps) for name, files in videos.items()}
    timeline_spans = _read_timelines(timelines, recordings)
    action_spans = read_action_spans(actions) if actions else {}
    all_frames = [sourced_frame for file in boxes for sourced_frame in read_boxed_frames(file)]
    truths = []
    for name, recording in recordings.items():
        spans = [*timeline_spans[name], *_spans_on(recording, action_spans)]
        frames = [_label_boxes(frame, spans) for frame in _frames_on(recording, all_frames)]
        spans = [hand_span for span in spans for hand_span in _assign_hands(span, frames)]
        truths.append(GroundTruth(name, recording, spans, frames))
    return truths


def _frames_with_hands(reader: Reader, recording: int) -> dict[float, BoxedFrame]:
    """Return a frame with the hands' boxes for each observation, by its time."""
    least_score = reader.settings().hand_score
    frames = {}
    for observation in reader.observations(recording):
        hands = [hand.box for hand in observation.hands if hand.score >= least_score]
        frames[observation.time_s] = BoxedFrame(observation.time_s, [], hands)
    return frames


def _read_timelines(tables: Sequence[Path], recordings: Mapping[str, Recording]) -> dict[str, list[TrueSpan]]:
    """Return each video's spans. A table's rows are placed by a memory, so an empty one is made of the videos."""
    spans: dict[str, list[TrueSpan]] = {name: [] for name in recordings}
    with scratch_memory() as writer:
        names = {}
        for name, recording in recordings.items():
            id = writer.add_recording()
            writer.set_files(id, recording.parts)
            writer.set_progress(id, recording.duration_s)
            names[id] = name
        for table in tables:
            for span in true_spans(writer, table):
                spans[names[span.recording]].append(TrueSpan(span.track, span.start_s, span.end_s, str(span.label)))
    return spans


def _spans_on(recording: Recording, spans_by_stem: Mapping[str, list[TrueSpan]]) -> Iterator[TrueSpan]:
    """Yield the spans of the recording's files, on its timeline."""
    for part in recording.parts:
        for span in spans_by_stem.get(Path(part.path).stem, ()):
            yield span._replace(start_s=part.offset_s + span.start_s, end_s=part.offset_s + span.end_s)


def _frames_on(recording: Recording, frames: list[tuple[str, BoxedFrame]]) -> Iterator[BoxedFrame]:
    """Yield the frames of the recording's files, on its timeline."""
    for part in recording.parts:
        names = set(file_names(part.path))
        for source, frame in frames:
            if source in names and frame.time_s < part.duration_s:
                yield frame._replace(time_s=part.offset_s + frame.time_s)


def _label_boxes(frame: BoxedFrame, spans: list[TrueSpan]) -> BoxedFrame:
    """Give each box the timeline's label: the one of its name, or else the only one that its hand can be holding."""
    current = [span for span in spans if span.start_s <= frame.time_s < span.end_s]
    in_either_hand = {span.label for span in current if span.track == EITHER}
    box_sides = [side for side, _, _ in frame.held]
    held = []
    for side, name, box in frame.held:
        in_this_hand = {span.label for span in current if span.track == side}
        if name in in_this_hand or name in in_either_hand:
            label = name
        elif len(in_this_hand) == 1 and box_sides.count(side) == 1:
            (label,) = in_this_hand
        else:
            label = UNSURE
        held.append((side, label, box))
    return frame._replace(held=held)


def _assign_hands(span: TrueSpan, frames: list[BoxedFrame]) -> list[TrueSpan]:
    """Return a span whose hand is not known once for each hand that a frame shows its object in, or else as it is."""
    if span.track != EITHER or span.label == UNSURE:
        return [span]
    during = (frame for frame in frames if span.start_s <= frame.time_s < span.end_s)
    sides = {side for frame in during for side, label, _ in frame.held if label == span.label}
    return [span._replace(track=side) for side in sorted(sides)] or [span]
