"""What an hour costs the writer as a memory grows to 1,000 hours and 20,000 objects, and a search by photo in it.

    python benchmarks/long_fold.py [--hours N] [--shapes] [--scratch DIR]

The observations are synthetic, with the sizes and rates of real ones. Every hour is folded, settled and filed as
`index` does it. Keeping them all would take 35 GB and 360,000 commits, so only one hour in ten keeps its observations,
and has thumbnails and a commit after each 10 s. Times are CPU time, without the making of the observations.

`--shapes` compares many short recordings with one long one instead. Give it a few hours.
"""

import argparse
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
from accuracy import print_table
from PIL import Image

import firsthand
from firsthand.base.geometry import SIDES
from firsthand.base.observation import CHUNK_S, Candidate, Hand, Motion, Observation, Thumbnail, feature_bytes
from firsthand.base.records import RecordedFile
from firsthand.indexing.folding import RecordingFold
from firsthand.query.search import matching
from firsthand.store.codec import decode_features
from firsthand.store.filing import SpanFiler
from firsthand.store.reader import reading
from firsthand.store.writer import writing

SAMPLE_HZ = 4
SAMPLES = SAMPLE_HZ * 3600
SITES_AN_HOUR = 0.4
THINGS_A_SITE = 51
PLACES_A_SITE = 5
KINDS = 100
WHOLE_EVERY = 10
THUMBNAILS_A_SAMPLE = 0.45
JPEG_BYTES = 2500
VIEWS_A_HOLD = 8
MODEL = "synthetic"
PHOTOS = 21
COMPARED_HOURS = 12
HANDS = (Hand("left", 0.9, (0.1, 0.6, 0.4, 1.0), 0.9), Hand("right", 0.9, (0.6, 0.6, 0.9, 1.0), 0.9))
BOXES = {"left": (0.2, 0.4, 0.4, 0.6), "right": (0.6, 0.4, 0.8, 0.6), None: (0.45, 0.1, 0.55, 0.2)}


def unit_rows(rows):
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]


def directions(rng, count, size=128):
    return unit_rows(rng.standard_normal((count, size), np.float32))


def blend(*parts):
    """Mix pairs of (share, directions). Two blends' cosine is about the sum of the shares that they have in common."""
    return unit_rows(sum(np.float32(share**0.5) * rows for share, rows in parts))


class World:
    """Sites with their own things, places and room. One thing in 100 elsewhere is of the same kind, and looks alike."""

    def __init__(self):
        self._rng = np.random.default_rng(0)
        self._kinds = directions(self._rng, KINDS)
        self._any_room = directions(self._rng, 1, 384)
        self._sites = []

    def hour(self, number):
        """Return the observations of an hour at one site."""
        rng = self._rng
        is_new = len(self._sites) <= number * SITES_AN_HOUR
        if is_new:
            kinds = self._kinds[rng.choice(KINDS, THINGS_A_SITE, replace=False)]
            things = blend((0.8, kinds), (0.2, directions(rng, THINGS_A_SITE)))
            room = blend((0.5, self._any_room), (0.5, directions(rng, 1, 384)))[0]
            self._sites.append((things, directions(rng, PLACES_A_SITE), room))
        things, places, room = self._sites[-1 if is_new else rng.integers(len(self._sites))]
        scenes = np.repeat(places[rng.integers(PLACES_A_SITE, size=SAMPLES // 96)], 96, axis=0)
        held = zip(*(self._held(side, things[first::2]) for first, side in enumerate(SIDES)), strict=True)
        lying = Candidate(None, 0.5, BOXES[None], directions(rng, 1)[0])
        still = Motion(0.1, 0.01, 0.0)
        return [
            Observation(sample / SAMPLE_HZ, HANDS, (*left, *right, lying), scene, room, still)
            for sample, ((left, right), scene) in enumerate(zip(held, scenes, strict=True))
        ]

    def _held(self, side, things):
        """For each sample, what the hand holds. Each hold shows its thing in another pose."""
        rng = self._rng
        samples = []
        while len(samples) < SAMPLES:
            is_habit = rng.random() < 0.5  # then use follows Zipf's law
            thing = things[int(len(things) ** rng.random()) - 1 if is_habit else rng.integers(len(things))]
            pose = blend((0.75, thing[None]), (0.25, directions(rng, 1)))[0]
            samples += [(Candidate(side, 0.9, BOXES[side], pose),)] * rng.integers(12, 70)
            samples += [()] * rng.integers(8, 25)
        return samples[:SAMPLES]


def disk_wait_s():
    """Time that was spent neither on a core nor waiting for one, counted from any origin. It needs Linux."""
    running_ns, waiting_ns, _ = map(int, Path("/proc/self/schedstat").read_text(encoding="utf-8").split())
    return time.perf_counter() - (running_ns + waiting_ns) / 1e9


def write_recording(writer, filing, observations, is_whole=True):
    """Fold and file a recording as `index` does, and return its id. Pictures and commits are only for `is_whole`."""
    id = writer.add_recording()
    fold = RecordingFold.begin(writer, id, filing)
    jpeg = bytes(JPEG_BYTES)
    observations = iter(observations)
    duration_s = 0.0
    while chunk := list(islice(observations, round(CHUNK_S * SAMPLE_HZ))):
        duration_s += len(chunk) / SAMPLE_HZ
        fold.add(chunk)
        fold.file_spans()
        writer.set_files(id, [RecordedFile(f"/gone/{id}.mp4", str(id), 0, duration_s)])
        writer.set_progress(id, duration_s)
        if is_whole:
            times_s = [observation.time_s for observation in chunk[: round(len(chunk) * THUMBNAILS_A_SAMPLE)]]
            writer.add_thumbnails(id, [Thumbnail(time_s, None, 1.0, BOXES[None], jpeg) for time_s in times_s])
            writer.commit()
    fold.finish(duration_s)
    writer.set_progress(id, duration_s, "complete")
    return id


def write_hour(writer, filing, observations, is_whole):
    """Write an hour, and keep its observations and thumbnails if `is_whole`. Return what it cost, in seconds."""
    start_s = time.process_time()
    waited_s = disk_wait_s()
    id = write_recording(writer, filing, observations, is_whole)
    if not is_whole:
        writer.execute("DELETE FROM observations WHERE recording = ?", (id,))
    writer.commit()
    if is_whole:
        return {"the whole writer": time.process_time() - start_s, "and waiting for the disk": disk_wait_s() - waited_s}
    return {"fold and filing": time.process_time() - start_s}


def retimed(observations):
    """Return the observations as one recording, from its start."""
    return [replace(observation, time_s=number / SAMPLE_HZ) for number, observation in enumerate(observations)]


def compare_shapes(folder, hours):
    """Print what an hour costs in recordings of a minute, and in one long recording, as the footage doubles twice."""
    world = World()
    footage = [observation for hour in range(hours) for observation in world.hour(hour)]
    costs = defaultdict(dict)
    for total in (len(footage) // 4, len(footage) // 2, len(footage)):
        for shape, length in {"recordings of a minute": 60 * SAMPLE_HZ, "one recording": total}.items():
            recordings = [retimed(footage[first : first + length]) for first in range(0, total, length)]
            with writing(folder / f"{shape} {total}", create=True) as writer:
                filing = SpanFiler(writer)
                start_s = time.process_time()
                for observations in recordings:
                    write_recording(writer, filing, observations)
                    writer.commit()
                costs[f"{total / SAMPLES:g} hours"][shape] = (time.process_time() - start_s) * SAMPLES / total
    print_table("Seconds an hour, for", costs)


def means(costs):
    return {column: mean(seconds) for column, seconds in costs.items()}


def build(path, hours):
    """Write a memory of so many hours, and print what an hour costs at each stage of its growth."""
    world = World()
    last_hours = {20, hours // 10, hours // 2, hours * 9 // 10, hours}
    first_hour = 1
    parts = {}
    with writing(path, create=True) as writer:
        filing = SpanFiler(writer)
        costs = defaultdict(list)
        for hour in range(1, hours + 1):
            for column, seconds in write_hour(writer, filing, world.hour(hour - 1), hour % WHOLE_EVERY == 0).items():
                costs[column].append(seconds)
            print(f"hour {hour} of {hours}", end="\r", file=sys.stderr)
            if hour in last_hours and len(costs) > 1:
                counts = {table: writer.meta(f"reserved_{table}") for table in ("objects", "places", "interactions")}
                parts[f"{first_hour} to {hour}"] = means(costs) | counts
                costs = defaultdict(list)
                first_hour = hour + 1
    print_table("Seconds an hour, in hours", parts)


def photo_vectors(features):
    """As a photo's encoder might see things: twice as many values, which vary from view to view."""
    rng = np.random.default_rng(features[0].view(np.uint32)[:4])
    return blend((0.8, np.tile(features, 2) / np.float32(2**0.5)), (0.2, directions(rng, len(features), 256)))


def add_photo_vectors(path):
    """What a first search would have embedded and stored: here, for every interaction."""
    with writing(path) as writer:
        for recording, start_s, feature in writer.execute("SELECT recording, start_s, feature FROM interactions"):
            vectors = feature_bytes(photo_vectors(decode_features([feature] * VIEWS_A_HOLD)))
            writer.execute("INSERT INTO looks VALUES (?, ?, ?, ?, ?)", (MODEL, recording, start_s, feature, vectors))
        writer.commit()


def timed(call):
    start_s = time.process_time()
    result = call()
    return result, round(1000 * (time.process_time() - start_s))


def search_for(memory, interaction):
    """Whether its own object comes first, and the milliseconds that this takes once the photo is embedded."""
    with reading(memory.path) as reader:
        query = "SELECT object, feature FROM interactions WHERE id = ?"
        object, feature = reader.execute(query, (interaction,)).fetchone()
    vectors = photo_vectors(decode_features([feature]))
    matching.photo_encoder = lambda: SimpleNamespace(id=MODEL, embed=lambda _: vectors)
    matches, milliseconds = timed(lambda: memory.search(image=Image.new("RGB", (8, 8))))
    return matches[0].id == object, milliseconds


def measure(path):
    with writing(path) as writer:
        _, loading_ms = timed(lambda: SpanFiler(writer))
        interactions = np.random.default_rng(1).integers(1, writer.new_id("interactions"), PHOTOS).tolist()
    memory = firsthand.open(path)
    _, first_ms = search_for(memory, 1)
    rows = {"loading what the fold knows": [loading_ms], "the first photo ever, which averages the views": [first_ms]}
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        searches = fresh.map(partial(search_for, memory), interactions)
        rows["the first photo of a process"] = [milliseconds for _, milliseconds in searches]
    search_for(memory, 2)  # it notices that the first one wrote to the file
    searches = [search_for(memory, interaction) for interaction in interactions]
    rows["later photos"] = [milliseconds for _, milliseconds in searches]
    found_count = sum(is_first for is_first, _ in searches)
    print_table("Milliseconds", {name: {"median": median(times), "worst": max(times)} for name, times in rows.items()})
    print(f"\n{found_count} of {PHOTOS} photos found their object first.")


def side_by_side(path):
    """The first hours again, in turn into the full memory and a new one, so that a busy machine slows both alike."""
    world = World()
    costs = defaultdict(lambda: defaultdict(list))
    with writing(path.with_name("new"), create=True) as new, writing(path) as full:
        filings = {"a new memory": (new, SpanFiler(new)), "the full one": (full, SpanFiler(full))}
        for hour in range(COMPARED_HOURS):
            observations = world.hour(hour)
            is_whole = hour % 2 == 1
            for name, (writer, filing) in filings.items():
                for column, seconds in write_hour(writer, filing, observations, is_whole).items():
                    costs[name][column].append(seconds)
    print_table("Seconds an hour, in", {name: means(columns) for name, columns in costs.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=1000)
    parser.add_argument("--shapes", action="store_true")
    parser.add_argument("--scratch", type=Path, default=Path("build"))
    arguments = parser.parse_args()
    arguments.scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=arguments.scratch) as folder:
        if arguments.shapes:
            compare_shapes(Path(folder), arguments.hours)
            return
        path = Path(folder, "full")
        build(path, arguments.hours)
        add_photo_vectors(path)
        measure(path)
        side_by_side(path)


if __name__ == "__main__":
    main()
