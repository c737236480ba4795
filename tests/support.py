"""Builders that the tests share."""

import random
import sqlite3
from collections import Counter
from contextlib import closing
from fractions import Fraction
from itertools import zip_longest
from pathlib import Path
from uuid import uuid4

import av
import numpy as np
import pytest
from PIL import Image

import firsthand
from firsthand.base.observation import Candidate, Hand, Motion, Observation
from firsthand.base.records import Interaction, RecordedFile, Visit
from firsthand.fold.fold import Fold, Galleries
from firsthand.fold.settings import Settings
from firsthand.indexing.consistency import store_or_check_settings
from firsthand.indexing.folding import RecordingFold
from firsthand.store.filing import SpanFiler
from firsthand.store.writer import writing

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real footage is not beside this checkout")

STEP_S = 0.25
ONLINE = Settings(hindsight=False)  # under these, spans begin and end exactly at the samples
HAND_BOXES = {"left": (0.1, 0.6, 0.4, 1.0), "right": (0.6, 0.6, 0.9, 1.0)}


def write_video(path, pictures, fps=10, *, times_s=None, codec="h264", options=None, prepare=None):
    """Encode pictures at `fps`, or at `times_s`. `prepare` may change the stream first. Return the path."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, fps, {"crf": "16", "preset": "veryfast"} if codec == "h264" else {})
        stream.codec_context.width, stream.codec_context.height = pictures[0].size
        time_base = Fraction(1, 1000) if times_s else Fraction(1, fps)
        stream.codec_context.time_base = time_base
        if prepare:
            prepare(stream)
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_image(picture)
            frame.pts = round(times_s[number] * 1000) if times_s else number
            frame.time_base = time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def greys(count, size=(64, 48)):
    """Pictures whose brightness tells their number."""
    return [Image.new("RGB", size, (5 * number % 256,) * 3) for number in range(count)]


def noise(count, size=(96, 64), seed=0):
    """Pictures of random pixels."""
    pixels = np.random.default_rng(seed).integers(0, 256, (count, size[1], size[0], 3), np.uint8)
    return [Image.fromarray(picture) for picture in pixels]


def basis_feature(number):
    """A feature that is orthogonal to that of every other number."""
    return np.eye(16, dtype=np.float32)[number]


def thing(number, *, box=None, feature=None, score=0.9):
    """The score, box and feature of a thing for `during`. Each number has a box and a feature of its own."""
    default_box = (0.2 * number, 0.3, 0.2 * number + 0.15, 0.5)
    return score, box or default_box, basis_feature(number) if feature is None else feature


def during(seconds, *, left=None, right=None, sighted=(), place=0, speed=0.0):
    """What is seen for a while. A hand is None when out of view, and otherwise a list of what it holds."""
    holding = {side: things for side, things in (("left", left), ("right", right)) if things is not None}
    hands = tuple(Hand(side, 0.9, HAND_BOXES[side], float(bool(things))) for side, things in holding.items())
    candidates = [Candidate(side, *held) for side, things in holding.items() for held in things]
    candidates += [Candidate(None, *tracked) for tracked in sighted]
    sample = (hands, tuple(candidates), basis_feature(place), basis_feature(place), Motion(speed, 0, 0))
    return [sample] * round(seconds / STEP_S)


def observations(*phases):
    """Put phases from `during` one after another, a sample every STEP_S."""
    samples = [sample for phase in phases for sample in phase]
    return [Observation(number * STEP_S, *sample) for number, sample in enumerate(samples)]


def folded(seen, settings=None, galleries=None):
    """Interactions and visits, each in order of start."""
    fold = Fold(1, settings or Settings(), galleries or Galleries())
    spans = [span for span, _ in fold.update(seen) + fold.finish(seen[-1].time_s + STEP_S)]
    spans.sort(key=lambda span: span.start_s)
    interactions = [span for span in spans if isinstance(span, Interaction)]
    visits = [span for span in spans if isinstance(span, Visit)]
    return [interactions, visits]


def memory_of(path, *recordings, started=(), settings=ONLINE):
    """A memory folded from observations, with no video behind it. More calls add to it."""
    with writing(path, create=True) as writer:
        store_or_check_settings(writer, path, None, None if writer.meta("settings") else settings)
        writer.set_meta("features", "synthetic")
        filing = SpanFiler(writer)
        for seen, start in zip_longest(recordings, started):
            id = writer.add_recording()
            seconds = seen[-1].time_s + STEP_S
            writer.set_files(id, [RecordedFile(f"/gone/video{id}.mp4", uuid4().hex, 0, seconds, started_at=start)])
            fold = RecordingFold.begin(writer, id, filing)
            fold.add(seen)
            fold.finish(seconds)
            writer.set_progress(id, seconds, "complete")
        writer.commit()
    return firsthand.open(path)


def kitchen():
    """Object 1 goes from place 1 to place 2, where it is used with object 2; then 3 is used, and 1 again."""
    return observations(
        during(4, left=[], right=[thing(0)]),
        during(2, left=[], right=[thing(0)], place=1),
        during(4, left=[thing(1)], right=[thing(0)], place=1),
        during(2, left=[thing(1)], right=[], place=1),
        during(3, left=[], right=[], place=1),
        during(3, left=[], right=[thing(2)], place=1),
        during(7, left=[], right=[], place=2),
        during(3, left=[thing(0)], right=[], place=2),
        during(2, left=[], right=[], place=2),
    )


def random_observations(seed):
    """Fifty short phases of random hands, things, places and camera speeds."""
    rng = random.Random(seed)

    def hand():
        held = [[thing(number) for number in rng.sample(range(4), count)] for count in (1, 1, 2)]
        return rng.choice([None, [], *held])

    def phase():
        seconds = rng.choice([0.25, 0.5, 1, 3])
        sighted = hand() or ()
        return during(seconds, left=hand(), right=hand(), sighted=sighted, place=rng.randrange(3), speed=rng.random())

    return observations(*(phase() for _ in range(50)))


STEPS = {"chop": (0, 0), "stir": (1, 1), "rinse": (2, 1)}  # the thing in the right hand, and the place


def routine(cycles, seed=0):
    """The same steps over and over, at varying speed, and their (start, end, label)."""
    rng = random.Random(seed)
    phases = []
    steps = []
    time_s = 0.0
    for label, (held, place) in list(STEPS.items()) * cycles:
        seconds = rng.choice([4, 5, 6])
        phases += [during(seconds - 2, right=[thing(held)], place=place), during(2, right=[], place=place)]
        steps.append((time_s, time_s + seconds, label))
        time_s += seconds
    return observations(*phases), steps


def contents(path):
    """Every row of a memory."""
    with closing(sqlite3.connect(path)) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        return {table: Counter(database.execute(f"SELECT * FROM {table}")) for table in tables}


def random_correction(memory, rng):
    """Make one correction of a random kind. The memory may refuse it."""
    recording = rng.choice(memory.recordings())
    kind, owner, spans = rng.choice(
        [("interaction", "object", memory.interactions()), ("visit", "place", memory.visits())]
    )
    span = rng.choice(spans)
    other = rng.choice(spans)
    time_s = rng.uniform(0, recording.duration_s)
    hand = rng.choice(["left", "right"]) if owner == "object" else None
    rng.choice(
        [
            lambda: memory.rename(f"name {rng.random()}", **{owner: getattr(span, owner)}),
            lambda: memory.merge(**{f"{owner}s": [getattr(span, owner), getattr(other, owner)]}),
            lambda: memory.split(**{f"{kind}s": [span.id, other.id]}, to=rng.choice([None, getattr(other, owner)])),
            lambda: memory.adjust(**{kind: span.id}, end_s=span.end_s + rng.uniform(-1, 5), hand=hand),
            lambda: memory.cut(rng.uniform(span.start_s, span.end_s), **{kind: span.id}),
            lambda: memory.add(
                recording.id, time_s, time_s + 3, hand=hand, to=rng.choice([None, getattr(span, owner)])
            ),
            lambda: memory.delete(**{kind: span.id}),
        ]
    )()
