import json
import random

import pytest
from PIL import Image
from support import write_video

from firsthand.evaluation.amb.generating.benchmark import make_amb
from firsthand.evaluation.amb.generating.sources import labelled_truths
from firsthand.evaluation.amb.ground_truth import BoxedFrame, GroundTruth, TrueSpan

BOXES = {"left": (0.1, 0.5, 0.4, 0.9), "right": (0.6, 0.5, 0.9, 0.9)}
FPS = 4


def random_truth(seed, seconds=100):
    """Fourteen objects and twelve places, on a grid of half seconds, with a box every second."""
    rng = random.Random(seed)
    spans = []
    for track, count in (("left", 14), ("right", 14), ("place", 12)):
        time_s = 0.0
        while (end_s := time_s + rng.randrange(4, 16) / 2) <= seconds:
            spans.append(
                TrueSpan(track, time_s, end_s, f"{'spot' if track == 'place' else 'thing'} {rng.randrange(count)}")
            )
            time_s = end_s + rng.choice([0, 0, 0.5, 3])
    frames = [
        BoxedFrame(
            time_s,
            [(span.track, span.label, BOXES[span.track]) for span in spans_at(spans, time_s) if span.track in BOXES],
            [],
        )
        for time_s in range(seconds)
    ]
    return GroundTruth(f"video{seed}", None, spans, frames)


def spans_at(spans, time_s):
    return [span for span in spans if span.start_s <= time_s < span.end_s]


def painted(truth, time_s):
    """A place is the red of the whole picture, and an object the green of its box."""
    picture = Image.new("RGB", (80, 40))
    for span in sorted(spans_at(truth.spans, time_s), key=lambda span: span.track in BOXES):
        shade = 30 + 16 * int(span.label.split()[1])
        x0, y0, x1, y1 = BOXES.get(span.track, (0, 0, 1, 1))
        box = round(80 * x0), round(40 * y0), round(80 * x1), round(40 * y1)
        picture.paste((0, shade, 0) if span.track in BOXES else (shade, 0, 0), box)
    return picture


@pytest.fixture(scope="session")
def truth_of():
    return random_truth


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """A folder with P01_01.MP4, the same as a frame folder under frames/, timeline.csv and boxes.jsonl."""
    folder = tmp_path_factory.mktemp("labelled")
    truth = random_truth(2, 90)
    pictures = [painted(truth, number / FPS) for number in range(90 * FPS)]
    videos = folder / "videos/P01/videos"
    videos.mkdir(parents=True)
    frames = folder / "frames/P01/rgb_frames/P01_01"
    frames.mkdir(parents=True)
    write_video(videos / "P01_01.MP4", pictures, FPS)
    for number, picture in enumerate(pictures, 1):
        picture.save(frames / f"frame_{number:010d}.jpg", quality=95)
    rows = (f"P01_01,{start_s},{end_s},{track},{label}\n" for track, start_s, end_s, label in truth.spans)
    (folder / "timeline.csv").write_text("recording,start_s,end_s,track,label\n" + "".join(rows), "utf-8")
    lines = (
        {
            "source": "P01_01.MP4",
            "time_s": time_s,
            "hands": [{"side": side, "held": [{"box": box}]} for side, _, box in held],
        }
        for time_s, held, _ in truth.frames
    )
    (folder / "boxes.jsonl").write_text("\n".join(map(json.dumps, lines)), "utf-8")
    return folder


@pytest.fixture
def generated(labelled, tmp_path):
    videos = {"P01_01": [labelled / "videos/P01/videos/P01_01.MP4"]}
    truths = labelled_truths(videos, [labelled / "boxes.jsonl"], timelines=[labelled / "timeline.csv"])
    make_amb(truths, tmp_path / "questions")
    return tmp_path / "questions"


@pytest.fixture
def like_official(generated):
    """The question files alone."""
    (generated / "videos.json").unlink()
    return generated
