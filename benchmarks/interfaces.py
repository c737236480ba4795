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
from pathlib import Path

from accuracy import print_table
from footage import looped
from speed import kitchen

import firsthand
from firsthand.exporters.registry import FORMATS
from firsthand.video.source import Source
from firsthand.viewer.server import Viewer

STEPS = ("reach", "work", "wait")
LONGEST_TO_ENCODE_S = 600


def seconds(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def shell(*arguments):
    subprocess.run([sys.executable, "-m", "firsthand", *map(str, arguments)], check=True, capture_output=True)


def request(url, body=None):
    is_json = isinstance(body, dict)
    headers = {"Content-Type": "application/json" if is_json else "image/jpeg"}
    sent = urllib.request.Request(url, json.dumps(body).encode() if is_json else body, headers)
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sent).read()


def features(memory, photo, out):
    """For each: the library's call, the command's arguments with M for the memory, and the page's request."""
    summary = memory.summary()
    busiest = max(summary.objects, key=lambda one: one.interactions).id
    search = (
        lambda one: one.search(image=photo),
        ["ask", "M", "when", "--image", photo],
        ("api/search", photo.read_bytes()),
    )
    yield "first search by photo", *search
    yield "search by photo", *search
    yield "totals", firsthand.Memory.summary, ["show", "M"], ("api/overview",)
    for question in ("last-left", "with"):
        yield (
            f"ask {question}",
            lambda one, question=question: one.ask(question, object=busiest),
            ["ask", "M", question, "--object", busiest],
            (f"api/ask?question={question}&object={busiest}",),
        )
    renamed = {"name": "mug", "object": busiest}
    yield "rename", lambda one: one.rename(**renamed), None, ("api/correct/rename", renamed)
    yield "rebuild", firsthand.Memory.rebuild, ["rebuild", "M"], None
    yield "6 s of converted video", None, None, ("video/1/piece?start_s=2&end_s=8",)
    for name, format in FORMATS.items():
        if name not in ("mp4", "clips") or summary.duration_s < LONGEST_TO_ENCODE_S:
            chosen, path = {"object": busiest} if name == "clips" else {}, out / f"{name}{format.suffix}"
            yield (
                f"export {name}",
                lambda one, path=path, name=name, chosen=chosen: one.export(path, name, **chosen),
                ["export", "M", "-o", path, "--format", name, *(["--object", busiest] if chosen else [])],
                ("api/export", {"format": name, **chosen}),
            )
    model = out / "steps.safetensors"
    train = ["actions", "train", "M", "--task", "segment", "-o", model]
    yield "learn actions", lambda one: one.train_actions("segment", model), train, ("api/learn", {})
    yield "predict actions", lambda one: one.predict_actions(model), ["actions", "predict", model, "M"], None


def with_labels(memory):
    """Steps of 10 s, or of a sixth of the video, for its first 10 minutes. Only their number matters here."""
    duration_s = memory.summary().duration_s
    step_s = min(10, duration_s / 6)
    for number in range(int(min(duration_s, 600) / step_s)):
        memory.add_action(1, number * step_s, (number + 1) * step_s, STEPS[number % len(STEPS)])
    return memory


def measured(original, photo, out):
    base, path = with_labels(firsthand.open(shutil.copy(original, out / "base"))), out / "m.firsthand"
    for name, call, command, page in features(base, photo, out):
        row = dict.fromkeys(("library", "shell", "viewer"))
        if call:
            memory = firsthand.open(shutil.copy(base.path, path))
            row["library"] = seconds(lambda call=call, memory=memory: call(memory))
        if command:
            shutil.copy(base.path, path)
            row["shell"] = seconds(lambda command=command: shell(*(path if one == "M" else one for one in command)))
        if page:
            with Viewer(shutil.copy(base.path, path), port=0) as viewer:
                request(viewer.url)
                row["viewer"] = seconds(lambda page=page: request(viewer.url + page[0], *page[1:]))
        if name == "first search by photo":
            shutil.copy(path, base.path)
        yield name, row


def from_nothing(clip, photo, out):
    def in_the_viewer():
        with Viewer(clip, output=out / "c", port=0) as viewer:
            while json.loads(request(viewer.url + "api/status"))["indexing"]:
                time.sleep(0.05)

    list((detector := firsthand.Detector()).detect([photo]))
    calls = {
        "--help": (None, lambda: shell("--help"), None),
        "detect": (lambda: list(detector.detect([photo])), lambda: shell("detect", photo), None),
        "index": (
            lambda: firsthand.index(clip, out / "a", detector=detector),
            lambda: shell("index", clip, "-o", out / "b"),
            in_the_viewer,
        ),
    }
    for name, own in calls.items():
        yield name, {way: call and seconds(call) for way, call in zip(("library", "shell", "viewer"), own, strict=True)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, default=Path("build/speed"))
    arguments = parser.parse_args()
    data, cache = arguments.data, arguments.cache
    cache.mkdir(parents=True, exist_ok=True)
    clip, large = data / "clips/homes_milk_in_fridge.mp4", cache / "long.firsthand"
    firsthand.index(looped(kitchen(data, cache), 10), large)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        next(Source([clip]).frames(1)).picture.save(photo := out / "photo.jpg")
        print_table(
            "Seconds, 10 s of video", dict(from_nothing(clip, photo, out)) | dict(measured(out / "a", photo, out))
        )
        print_table("Seconds, 2 hours", dict(measured(large, photo, out)))


if __name__ == "__main__":
    main()
