"""The annotated video, and the clips in which an object is handled."""

from functools import partial
from pathlib import Path

from PIL import Image

from firsthand.base.outputs import Write
from firsthand.base.progress import Progress
from firsthand.base.records import Interaction
from firsthand.base.spans import union
from firsthand.exporters.job import Job
from firsthand.exporters.lanes import PLACE, Labels, Mark
from firsthand.exporters.text import csv_text, file_stem, file_stems
from firsthand.exporters.tracks import Run, runs_of
from firsthand.perception.drawing import COLOURS, PLACE_COLOUR, draw_box, draw_caption
from firsthand.video.frame import TIME_TOLERANCE_S

# Where each lane's captions begin: the corner's x and y, in 0..1.
CORNERS = {PLACE: (0, 0), "left hand": (0, 1), "right hand": (1, 1)}
CLIP_COLUMNS = ("file", "recording", "recording_name", "start_s", "end_s", "hands")


def annotated_video(job: Job) -> Write:
    reel, duration_s = job.reel(), job.recording.duration_s
    reel.check(0, duration_s)

    def write(draft: Path) -> None:
        reel.write_mp4(draft, 0, duration_s, draw=_Annotator(job))
        job.progress(Progress(job.recording.files, duration_s, duration_s))

    return write


def clip_files(job: Job) -> dict[str, Write]:
    """Interactions that overlap or touch, of either hand, are one handling."""
    (handled,), stems = job.timeline.objects, file_stems(job.timeline.recordings)
    clips = [(one, *stretch) for one in job.each_recording() for stretch in union(one.timeline.interactions)]
    total_s, done_s = sum(end_s - start_s for _, start_s, end_s in clips), 0.0

    def write(one: Job, start_s: float, end_s: float, done_s: float, draft: Path) -> None:
        one.reel().write_mp4(draft, start_s, end_s)
        job.progress(Progress((handled.label,), done_s, total_s))

    files, rows, name = dict[str, Write](), [], file_stem(handled.label).replace(" ", "-")
    for one, start_s, end_s in clips:
        one.reel().check(start_s, end_s)
        done_s += end_s - start_s
        file = f"{name}_{stems[one.recording.id]}_{start_s:09.3f}s.mp4"
        files[file] = partial(write, one, start_s, end_s, done_s)
        hands = sorted({use.hand for use in one.timeline.interactions if start_s <= use.start_s < end_s})
        rows.append((file, one.recording.id, one.recording.name, start_s, end_s, "; ".join(hands)))
    return files | {f"{name}_clips.csv": lambda draft: draft.write_bytes(csv_text(CLIP_COLUMNS, rows).encode())}


class _Annotator:
    """It must get the frames in order."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._coming = Labels(job.timeline).marks(job.timeline)[::-1]
        self._current: list[tuple[Mark, list[Run]]] = []

    def __call__(self, time_s: float, picture: Image.Image) -> Image.Image:
        self._job.progress(Progress(self._job.recording.files, time_s, self._job.recording.duration_s))
        now_s = time_s + TIME_TOLERANCE_S
        while self._coming and self._coming[-1].span.start_s <= now_s:
            span = (mark := self._coming.pop()).span
            self._current.append(
                (mark, runs_of(span, self._job.sample_step_s) if isinstance(span, Interaction) else [])
            )
        self._current = [(mark, runs) for mark, runs in self._current if now_s < mark.span.end_s]
        rows = dict.fromkeys(CORNERS, 0)
        for mark, runs in self._current:
            colour = COLOURS[mark.span.hand][0] if isinstance(mark.span, Interaction) else PLACE_COLOUR
            for run in runs:
                if run.start_s <= now_s < run.end_s:
                    draw_box(picture, run.box_at(time_s), colour, mark.label, at_right=mark.lane == "right hand")
            text = mark.label if mark.lane == PLACE else f"{mark.lane}: {mark.label}"
            lane = mark.lane if mark.lane in CORNERS else PLACE
            draw_caption(picture, text, colour, CORNERS[lane], rows[lane])
            rows[lane] += 1
        return picture
