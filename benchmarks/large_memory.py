"""Questions, corrections and the viewer on a memory of 100 hours, beside the same on one of one hour.

    python benchmarks/large_memory.py [--hours N] [--cache DIR]

The memories are synthetic, with the sizes and rates of real ones: an hour has 600 interactions, 150 visits, 50 new
objects and its thumbnails. Use follows Zipf's law, so the busiest object is the worst case.
"""

import argparse
import io
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from accuracy import print_table
from PIL import Image
from playwright.sync_api import sync_playwright

import firsthand
from firsthand.base.observation import Candidate, Observation, Thumbnail, feature_bytes
from firsthand.base.records import RecordedFile
from firsthand.query.search import matching
from firsthand.store.codec import encode_boxes
from firsthand.store.kinds import OBJECTS, PLACES
from firsthand.store.writer import writing

RECORDING_S = 7200
QUESTIONS = ("when", "after", "before", "taken", "left", "last-left", "with", "where")
BOX = (0.3, 0.3, 0.6, 0.6)
OFFSETS_S = {"right": 0.0, "left": 0.01, None: 0.02}  # so that no two observations have one time
COMMAND = [sys.executable, "-m", "firsthand"]
SCROLLING = """async selector => {
    const node = document.querySelector(selector);
    const frames = [];
    for (let step = 0, before = performance.now(); step < 120; step++) {
        if (node.getContext) node.dispatchEvent(new WheelEvent("wheel", step < 40 ? {deltaY: 60} : {deltaY: -20}));
        else node.scrollTop += 60;
        const now = await new Promise(requestAnimationFrame);
        frames.push(now - before);
        before = now;
    }
    return frames.sort((a, b) => a - b)[Math.floor(frames.length * 0.95)];
}"""


class SyntheticMemory:
    """Writes recordings with random interactions and visits, and all that is stored beside them."""

    def __init__(self, writer, hours):
        self._writer = writer
        self._hours = hours
        self._rng = np.random.default_rng(0)
        self._model = matching.photo_encoder().id
        jpeg = io.BytesIO()
        Image.effect_noise((96, 72), 12).save(jpeg, "JPEG", quality=50)
        self._jpeg = jpeg.getvalue()

    def add_recording(self, day):
        id = self._writer.add_recording()
        seconds = min(RECORDING_S, self._hours * 3600)
        started = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=day)
        self._writer.set_files(id, [RecordedFile(f"/gone/day{id}.mp4", str(id), 0, seconds, started_at=started)])
        self._writer.set_progress(id, seconds, "complete")
        for start_s in range(0, seconds, 12):
            left_s, right_s = start_s + self._rng.uniform(0, 4, size=2)
            self._add_interaction(id, "left", left_s)
            self._add_interaction(id, "right", right_s)
            if start_s % 24 == 0:
                self._add_span(PLACES, id, start_s, start_s + 21, identity_count=5 * self._hours)

    def _add_interaction(self, recording, hand, start_s):
        end_s = start_s + 7
        boxes = encode_boxes((time_s, *BOX) for time_s in np.arange(start_s + OFFSETS_S[hand], end_s, 0.25))
        self._add_span(OBJECTS, recording, start_s, end_s, identity_count=50 * self._hours, hand=hand, boxes=boxes)

    def _add_span(self, kind, recording, start_s, end_s, identity_count, **columns):
        writer = self._writer
        identity = int(identity_count ** self._rng.random())
        feature = self._rng.normal(size=128)
        writer.execute(f"INSERT OR IGNORE INTO {kind.identities} (id) VALUES (?)", (identity,))
        key = {"recording": recording, "start_s": start_s, "feature": feature_bytes(feature)}
        writer.insert(kind.spans, key | {"end_s": end_s, kind.identity: identity, "cluster": identity} | columns)
        writer.insert("looks", key | {"model": self._model, "vectors": self._rng.bytes(4 * 256)})

        hand = columns.get("hand")
        times_s = np.arange(start_s + OFFSETS_S[hand], end_s, 2 if hand else 4).tolist()
        writer.add_thumbnails(recording, [Thumbnail(time_s, hand, 0.9, BOX, self._jpeg) for time_s in times_s])
        candidates = (Candidate(hand, 0.9, BOX, feature),)
        observations = [Observation(time_s, (), candidates, feature, feature, None) for time_s in times_s]
        writer.add_observations(recording, observations)


def build(path, hours):
    with writing(path, create=True) as writer:
        memory = SyntheticMemory(writer, hours)
        for day in range(max(1, hours * 3600 // RECORDING_S)):
            memory.add_recording(day)
        writer.commit()


def milliseconds(call, times=5):
    def once():
        start = time.perf_counter()
        call()
        return 1000 * (time.perf_counter() - start)

    return round(median(once() for _ in range(times)))


def time_questions(memory, name, id):
    """Time the questions about one object."""
    command = [*COMMAND, "ask", memory.path, "with", "--object", str(id), "--json"]
    ask_in_shell = partial(subprocess.run, command, check=True, capture_output=True)
    by_question = {question: milliseconds(partial(memory.ask, question, object=id)) for question in QUESTIONS}
    return {
        f"{name} object: when": by_question["when"],
        f"{name} object: slowest question": max(by_question.values()),
        f"{name} object: with, from the shell": milliseconds(ask_in_shell),
    }


def time_viewer(path):
    row = {}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        with subprocess.Popen([*COMMAND, "view", path, "--no-browser"], stdout=subprocess.PIPE, text=True) as viewer:
            try:
                page.goto(viewer.stdout.readline())
                page.wait_for_function("() => document.querySelector('.card img')?.naturalWidth")
                row["viewer: from the command to the gallery"] = round(1000 * (time.perf_counter() - start))
                for part in ("timeline", "gallery"):
                    row[f"viewer: 95% of {part} frames within"] = round(page.evaluate(SCROLLING, f"#{part}"))
            finally:
                viewer.terminate()
    return row


def measured(path):
    memory = firsthand.open(path)
    by_use = sorted(memory.summary().objects, key=lambda totals: (totals.interactions, totals.id))
    ordinary = by_use[len(by_use) * 99 // 100 - 1]
    busiest = by_use[-1]
    row = {}
    for name, totals in {"ordinary": ordinary, "busiest": busiest}.items():
        row[f"{name} object: interactions"] = totals.interactions
        row |= time_questions(memory, name, totals.id)

    def rename_and_undo():
        memory.rename("x", object=busiest.id)
        memory.undo()

    photo = Image.effect_noise((200, 200), 30)
    row["first photo of a process"] = milliseconds(lambda: memory.search(image=photo), times=1)
    row["later photos"] = milliseconds(lambda: memory.search(image=photo))
    row["rename the busiest, and undo"] = milliseconds(rename_and_undo, times=3)
    return row | time_viewer(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=100)
    parser.add_argument("--cache", type=Path, default=Path("build/large"))
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    rows = {}
    for hours in (1, arguments.hours):
        path = arguments.cache / f"{hours}-hours.firsthand"
        if not path.exists():
            build(path, hours)
        rows[f"{hours} h"] = measured(path)
    print_table("Milliseconds", {name: {size: row[name] for size, row in rows.items()} for name in rows["1 h"]})


if __name__ == "__main__":
    main()
