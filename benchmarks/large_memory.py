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
from firsthand.store.writer import writing

RECORDING_S = 7200
QUESTIONS = ("when", "after", "before", "taken", "left", "last-left", "with", "where")
BOX = (0.3, 0.3, 0.6, 0.6)
SCROLLING = """async selector => {
    const [node, frames] = [document.querySelector(selector), []];
    for (let step = 0, before = performance.now(); step < 120; step++) {
        if (node.getContext) node.dispatchEvent(new WheelEvent("wheel", step < 40 ? {deltaY: 60} : {deltaY: -20}));
        else node.scrollTop += 60;
        const now = await new Promise(requestAnimationFrame);
        frames.push(now - before);
        before = now;
    }
    return frames.sort((a, b) => a - b)[Math.floor(frames.length * 0.95)];
}"""


def build(path, hours):
    rng, model = np.random.default_rng(0), matching.photo_encoder().id
    Image.effect_noise((96, 72), 12).save(file := io.BytesIO(), "JPEG", quality=50)

    def add(table, recording, start_s, end_s, column, count, **more):
        owner, feature = int(count ** rng.random()), rng.normal(size=128)
        writer.execute(f"INSERT OR IGNORE INTO {column}s (id) VALUES (?)", (owner,))
        span = {"recording": recording, "start_s": start_s, "feature": feature_bytes(feature)}
        writer.insert(table, span | {"end_s": end_s, column: owner, "cluster": owner} | more)
        writer.insert("looks", span | {"model": model, "vectors": rng.bytes(4 * 256)})
        hand = more.get("hand")
        times_s = np.arange(start_s + (hand == "left") / 100 + (hand is None) / 50, end_s, 2 if hand else 4).tolist()
        writer.add_thumbnails(recording, [Thumbnail(one, hand, 0.9, BOX, file.getvalue()) for one in times_s])
        seen = (Candidate(hand, 0.9, BOX, feature),)
        writer.add_observations(recording, [Observation(one, (), seen, feature, feature, None) for one in times_s])

    with writing(path, create=True) as writer:
        for number in range(max(1, hours * 3600 // RECORDING_S)):
            id, seconds = writer.add_recording(), min(RECORDING_S, hours * 3600)
            started = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=number)
            writer.set_files(id, [RecordedFile(f"/gone/day{id}.mp4", str(id), 0, seconds, started_at=started)])
            writer.set_progress(id, seconds, "complete")
            for start_s in range(0, seconds, 12):
                for hand, first_s in (("left", start_s + rng.uniform(0, 4)), ("right", start_s + rng.uniform(0, 4))):
                    offset = (hand == "left") / 100
                    boxes = encode_boxes((one, *BOX) for one in np.arange(first_s + offset, first_s + 7, 0.25))
                    add("interactions", id, first_s, first_s + 7, "object", 50 * hours, hand=hand, boxes=boxes)
                if start_s % 24 == 0:
                    add("visits", id, start_s, start_s + 21, "place", 5 * hours)
        writer.commit()


def milliseconds(call, times=5):
    def once():
        start = time.perf_counter()
        call()
        return 1000 * (time.perf_counter() - start)

    return round(median(once() for _ in range(times)))


def measured(path):
    memory, command = firsthand.open(path), [sys.executable, "-m", "firsthand"]
    uses = sorted((one.interactions, one.id) for one in memory.summary().objects)
    row = {}
    for name, (count, id) in {"ordinary": uses[len(uses) * 99 // 100 - 1], "busiest": uses[-1]}.items():
        shell = [*command, "ask", path, "with", "--object", str(id), "--json"]
        row[f"{name} object: interactions"] = count
        row[f"{name} object: when"] = milliseconds(lambda id=id: memory.ask("when", object=id))
        row[f"{name} object: slowest question"] = max(
            milliseconds(lambda id=id, question=question: memory.ask(question, object=id)) for question in QUESTIONS
        )
        row[f"{name} object: with, from the shell"] = milliseconds(
            lambda shell=shell: subprocess.run(shell, check=True, capture_output=True)
        )
    photo = Image.effect_noise((200, 200), 30)
    row["first photo of a process"] = milliseconds(lambda: memory.search(image=photo), 1)
    row["later photos"] = milliseconds(lambda: memory.search(image=photo))
    row["rename the busiest, and undo"] = milliseconds(lambda: (memory.rename("x", object=id), memory.undo()), 3)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        with subprocess.Popen([*command, "view", path, "--no-browser"], stdout=subprocess.PIPE, text=True) as viewer:
            try:
                page.goto(viewer.stdout.readline())
                page.wait_for_function("() => document.querySelector('.card img')?.naturalWidth")
                row["viewer: from the command to the gallery"] = round(1000 * (time.perf_counter() - start))
                for part in ("timeline", "gallery"):
                    row[f"viewer: 95% of {part} frames within"] = round(page.evaluate(SCROLLING, f"#{part}"))
            finally:
                viewer.terminate()
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=100)
    parser.add_argument("--cache", type=Path, default=Path("build/large"))
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    rows = {}
    for hours in (1, arguments.hours):
        if not (path := arguments.cache / f"{hours}-hours.firsthand").exists():
            build(path, hours)
        rows[f"{hours} h"] = measured(path)
    print_table("Milliseconds", {name: {size: row[name] for size, row in rows.items()} for name in rows["1 h"]})


if __name__ == "__main__":
    main()
