"""Each feature through the library, the shell and the viewer's server, on ten seconds and on two hours of video.

    python benchmarks/interfaces.py DATA [--cache DIR]

The library is the peer: what the other two take beyond it is their own cost. Each call gets a fresh copy of the
memory, with the search's vectors in it unless it is a first search. The cache is that of speed.py.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from accuracy import print_table
from footage import looped
from speed import kitchen

import firsthand
from firsthand.exporters.registry import FORMATS
from firsthand.video.source import Source
from firsthand.viewer.server import Viewer

STEPS = ("reach", "work", "wait")
LONGEST_TO_ENCODE_S = 600
INTERFACES = ("library", "shell", "viewer")


class Feature(NamedTuple):
    """One feature in each of the interfaces that has it."""

    name: str
    call: Callable | None  # takes the memory
    command: list | None  # its arguments, with M for the memory
    route: str | None = None
    body: dict | bytes | None = None


def seconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def shell(*arguments):
    subprocess.run([sys.executable, "-m", "firsthand", *map(str, arguments)], check=True, capture_output=True)


def request(url, body=None):
    is_json = isinstance(body, dict)
    headers = {"Content-Type": "application/json" if is_json else "image/jpeg"}
    sent = urllib.request.Request(url, json.dumps(body).encode() if is_json else body, headers)
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sent).read()


def features(memory, photo, out):
    """Yield each feature that works on a memory. Their files go into the folder `out`."""
    library = firsthand.Memory
    summary = memory.summary()
    busiest = max(summary.objects, key=lambda totals: totals.interactions).id
    for name in ("first search by photo", "search by photo"):
        command = ["ask", "M", "when", "--image", photo]
        yield Feature(name, partial(library.search, image=photo), command, "api/search", photo.read_bytes())
    yield Feature("totals", library.summary, ["show", "M"], "api/overview")
    for question in ("last-left", "with"):
        yield Feature(
            f"ask {question}",
            partial(library.ask, question=question, object=busiest),
            ["ask", "M", question, "--object", busiest],
            f"api/ask?question={question}&object={busiest}",
        )
    renaming = {"name": "mug", "object": busiest}
    yield Feature("rename", partial(library.rename, **renaming), None, "api/correct/rename", renaming)
    yield Feature("rebuild", library.rebuild, ["rebuild", "M"])
    yield Feature("6 s of converted video", None, None, "video/1/piece?start_s=2&end_s=8")
    for name, format in FORMATS.items():
        if name not in ("mp4", "clips", "lerobot") or summary.duration_s < LONGEST_TO_ENCODE_S:
            yield export_feature(name, out / f"{name}{format.suffix}", busiest)
    model = out / "steps.safetensors"
    train = ["actions", "train", "M", "--task", "segment", "-o", model]
    yield Feature("learn actions", lambda memory: memory.train_actions("segment", model), train, "api/learn", {})
    yield Feature("predict actions", lambda memory: memory.predict_actions(model), ["actions", "predict", model, "M"])


def export_feature(format, path, object):
    options = {"format": format}
    command = ["export", "M", "-o", path, "--format", format]
    if format == "clips":
        options["object"] = object
        command += ["--object", object]
    return Feature(f"export {format}", lambda memory: memory.export(path, **options), command, "api/export", options)


def with_labels(memory):
    """Add steps of 10 s, or of a sixth of the video, to its first 10 minutes. Only their number matters here."""
    duration_s = memory.summary().duration_s
    step_s = min(10, duration_s / 6)
    for number in range(int(min(duration_s, 600) / step_s)):
        memory.add_action(1, number * step_s, (number + 1) * step_s, STEPS[number % len(STEPS)])
    return memory


def measured(original, photo, out):
    """Yield each feature's name, and its seconds in each interface."""
    base = with_labels(firsthand.open(shutil.copy(original, out / "base")))
    path = out / "m.firsthand"
    for feature in features(base, photo, out):
        row = dict.fromkeys(INTERFACES)
        if feature.call:
            shutil.copy(base.path, path)
            row["library"] = seconds(feature.call, firsthand.open(path))
        if feature.command:
            shutil.copy(base.path, path)
            arguments = [path if argument == "M" else argument for argument in feature.command]
            row["shell"] = seconds(shell, *arguments)
        if feature.route:
            shutil.copy(base.path, path)
            with Viewer(path, port=0) as viewer:
                request(viewer.url)
                row["viewer"] = seconds(request, viewer.url + feature.route, feature.body)
        if feature.name == "first search by photo":
            shutil.copy(path, base.path)  # so that later copies have the search's vectors
        yield feature.name, row


def from_nothing(clip, photo, out):
    """Time the features that need no memory. Indexing leaves one at `out / "a"`."""
    detector = firsthand.Detector()

    def detect():
        list(detector.detect([photo]))

    def index_in_the_viewer():
        with Viewer(clip, output=out / "c", port=0) as viewer:
            while json.loads(request(viewer.url + "api/status"))["indexing"]:
                time.sleep(0.05)

    detect()  # loads the models
    return {
        "--help": {"library": None, "shell": seconds(shell, "--help"), "viewer": None},
        "detect": {"library": seconds(detect), "shell": seconds(shell, "detect", photo), "viewer": None},
        "index": {
            "library": seconds(lambda: firsthand.index(clip, out / "a", detector=detector, names=False)),
            "shell": seconds(shell, "index", clip, "-o", out / "b", "--no-names"),
            "viewer": seconds(index_in_the_viewer),
        },
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, default=Path("build/speed"))
    arguments = parser.parse_args()
    data = arguments.data
    cache = arguments.cache
    cache.mkdir(parents=True, exist_ok=True)
    clip = data / "clips/homes_milk_in_fridge.mp4"
    large = cache / "long.firsthand"
    firsthand.index(looped(kitchen(data, cache), 10), large, names=False)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        photo = out / "photo.jpg"
        next(Source([clip]).frames(1)).picture.save(photo)
        rows = from_nothing(clip, photo, out)
        rows.update(measured(out / "a", photo, out))
        print_table("Seconds, 10 s of video", rows)
        print_table("Seconds, 2 hours", dict(measured(large, photo, out)))


if __name__ == "__main__":
    main()
