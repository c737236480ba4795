import json
import random

import pytest
from PIL import Image
from support import write_video

from firsthand.evaluation.amb.generating.benchmark import make_amb
from firsthand.evaluation.amb.generating.sources import labelled_truths
from firsthand.evaluation.amb.ground_truth import TrueSpan, Truth, View

BOXES = {"left": (0.1, 0.5, 0.4, 0.9), "right": (0.6, 0.5, 0.9, 0.9)}
FPS = 4


def random_truth(seed, seconds=100):
    """Fourteen objects and twelve places, on a grid of half seconds, with a box every second."""
    rng, spans = random.Random(seed), []
    for track, count in (("left", 14), ("right", 14), ("place", 12)):
        time_s = 0.0
        while (end_s := time_s + rng.randrange(4, 16) / 2) <= seconds:
            spans.append(
                TrueSpan(track, time_s, end_s, f"{'spot' if track == 'place' else 'thing'} {rng.randrange(count)}")
            )
            time_s = end_s + rng.choice([0, 0, 0.5, 3])
    views = [
        View(at, [(one.track, one.label, BOXES[one.track]) for one in now(spans, at) if one.track in BOXES], [])
        for at in range(seconds)
    ]
    return Truth(f"video{seed}", None, spans, views)


def now(spans, time_s):
    return [one for one in spans if one.start_s <= time_s < one.end_s]


def painted(truth, time_s):
    """A place is the red of the whole picture, and an object the green of its box."""
    picture = Image.new("RGB", (80, 40))
    for span in sorted(now(truth.spans, time_s), key=lambda one: one.track in BOXES):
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
    folder, truth = tmp_path_factory.mktemp("labelled"), random_truth(2, 90)
    pictures = [painted(truth, number / FPS) for number in range(90 * FPS)]
    (videos := folder / "videos/P01/videos").mkdir(parents=True)
    (frames := folder / "frames/P01/rgb_frames/P01_01").mkdir(parents=True)
    write_video(videos / "P01_01.MP4", pictures, FPS)
    for number, picture in enumerate(pictures, 1):
        picture.save(frames / f"frame_{number:010d}.jpg", quality=95)
    rows = (f"P01_01,{start_s},{end_s},{track},{label}\n" for track, start_s, end_s, label in truth.spans)
    (folder / "timeline.csv").write_text("recording,start_s,end_s,track,label\n" + "".join(rows))
    lines = (
        {
            "source": "P01_01.MP4",
            "time_s": at,
            "hands": [{"side": side, "held": [{"box": box}]} for side, _, box in held],
        }
        for at, held, _ in truth.views
    )
    (folder / "boxes.jsonl").write_text("\n".join(map(json.dumps, lines)))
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
