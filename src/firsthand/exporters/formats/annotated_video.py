"""One recording's video, with boxes and names drawn on it."""

from collections import deque
from pathlib import Path

from PIL import Image

from firsthand.base.errors import SettingError
from firsthand.base.outputs import Write
from firsthand.base.progress import Progress
from firsthand.base.records import Interaction
from firsthand.base.spans import Interval, length_s
from firsthand.exporters.job import ExportJob
from firsthand.exporters.lanes import PLACE, LaneLabels, LaneSpan
from firsthand.exporters.tracks import BoxTrack, box_tracks
from firsthand.perception.drawing import COLOURS, PLACE_COLOUR, draw_box, draw_caption
from firsthand.video.frame import TIME_TOLERANCE_S

# Where each lane's captions begin: the corner's x and y, in 0..1. Actions go under the place.
CORNERS = {PLACE: (0, 0), "left hand": (0, 1), "right hand": (1, 1)}


def annotated_video(job: ExportJob) -> Write:
    """Check that the video is there, and return the function that writes its annotated copy, of the chosen times."""
    video = job.video()
    intervals = job.intervals.get(job.recording.id, [Interval(0.0, job.recording.duration_s)])
    if len(intervals) > 1:
        raise SettingError(f"those times are {len(intervals)} parts of recording {job.recording.id}; an mp4 is of one")
    (shown,) = intervals
    video.check(*shown)

    def write(draft: Path) -> None:
        video.write_mp4(draft, *shown, draw=_Annotator(job, shown))
        job.progress(Progress(job.recording.files, length_s(shown), length_s(shown)))

    return write


class _Annotator:
    """Draws on each frame the spans that are under way at its time. It must get the frames in order."""

    def __init__(self, job: ExportJob, shown: Interval) -> None:
        self._job = job
        self._shown = shown
        self._upcoming = deque(LaneLabels(job.timeline).spans(job.timeline))
        self._current: list[tuple[LaneSpan, list[BoxTrack]]] = []

    def __call__(self, time_s: float, picture: Image.Image) -> Image.Image:
        self._job.progress(Progress(self._job.recording.files, time_s - self._shown.start_s, length_s(self._shown)))
        now_s = time_s + TIME_TOLERANCE_S
        self._advance_to(now_s)
        caption_counts = dict.fromkeys(CORNERS, 0)
        for span, tracks in self._current:
            colour = COLOURS[span.record.hand][0] if isinstance(span.record, Interaction) else PLACE_COLOUR
            for track in tracks:
                if track.start_s <= now_s < track.end_s:
                    draw_box(picture, track.box_at(time_s), colour, span.label, at_right=span.lane == "right hand")
            caption = span.label if span.lane == PLACE else f"{span.lane}: {span.label}"
            lane = span.lane if span.lane in CORNERS else PLACE
            draw_caption(picture, caption, colour, CORNERS[lane], caption_counts[lane])
            caption_counts[lane] += 1
        return picture

    def _advance_to(self, time_s: float) -> None:
        while self._upcoming and self._upcoming[0].record.start_s <= time_s:
            span = self._upcoming.popleft()
            tracks = box_tracks(span.record, self._job.sample_step_s) if isinstance(span.record, Interaction) else []
            self._current.append((span, tracks))
        self._current = [(span, tracks) for span, tracks in self._current if time_s < span.record.end_s]
