"""Kills and damaged files, on the project's own rendered video.

    python benchmarks/robustness.py kills|damage [--count N] [--cache DIR]

`kills` stops `firsthand index` at seeded moments while it adds to a corrected memory, and compares the resumed memory
with an undisturbed one.
`damage` gives the commands seeded corruptions of videos, label files and memories. Either exits with 1 on any fault.
"""

import argparse
import faulthandler
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import av
from click.testing import CliRunner

import firsthand
from firsthand.cli import main as command
from firsthand.scene.render import Scene
from firsthand.scene.script import demo_script

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import contents

INDEX = """import sys, firsthand
try:
    firsthand.index(sys.argv[2:], sys.argv[1], join=True, progress=lambda now: print(now.done_s, flush=True))
except KeyboardInterrupt:
    pass
"""
HANG_S = 120


def write_video(path, scene, times_s, codec="h264"):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 4)
        stream.codec_context.width = 320
        stream.codec_context.height = 180
        for time_s in times_s:
            container.mux(stream.encode(av.VideoFrame.from_image(scene.shot(time_s).picture.resize((320, 180)))))
        container.mux(stream.encode())
    return path


def corrected_memory(path, video):
    """A memory with one correction of each kind."""
    memory = firsthand.index(video, path)
    first, second, third, fourth, *_ = memory.interactions()
    memory.rename("lid", object=memory.split(interactions=[first.id]))
    memory.merge(objects=[second.object, memory.objects()[-1].id])
    memory.adjust(interaction=second.id, end_s=second.end_s + 1)
    memory.cut((third.start_s + third.end_s) / 2, interaction=third.id)
    memory.delete(interaction=fourth.id)
    memory.add(1, 1, 2, hand="left", name="added")
    memory.rename("bench", place=memory.places()[0].id)
    memory.add_action(1, 1, 5, "stir")
    return memory


def index_until_killed(path, videos, rng):
    """Return the time in the video that the run had reached. Without `rng` it runs to its end."""
    with subprocess.Popen([sys.executable, "-c", INDEX, path, *videos], stdout=subprocess.PIPE, text=True) as process:
        lines = iter(process.stdout)
        last_line = "0"
        if rng:
            for _ in range(rng.randrange(80)):  # none: while it starts up
                last_line = next(lines, last_line)
            time.sleep(rng.random() / 4)
            process.send_signal(rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]))
        return float([last_line, *lines][-1])


def kills(folder, scene, count):
    earlier = write_video(folder / "earlier.mp4", scene, [number / 4 for number in range(120)])
    start = corrected_memory(folder / "start", earlier)
    videos = [write_video(folder / f"{at}.mp4", scene, [at + number / 4 for number in range(90)]) for at in (0, 22.5)]
    undisturbed = firsthand.index(videos, shutil.copy(start.path, folder / "undisturbed"), join=True)
    if undisturbed.interactions(recording=1) != start.interactions():
        raise SystemExit("adding a recording changed the corrected one")
    expected = contents(undisturbed.path)

    rng = random.Random(0)
    path = folder / "killed"
    redone_s = []
    finished = 0
    while len(redone_s) < count or path.exists():
        if not path.exists():
            shutil.copy(start.path, path)
        reached_s = index_until_killed(path, videos, rng if len(redone_s) < count else None)
        added = firsthand.open(path).recordings()[1:]
        if added and added[0].complete:
            if contents(path) != expected:  # it may have been stopped while it guessed names
                index_until_killed(path, videos, None)
            if contents(path) != expected:
                raise SystemExit(f"after {len(redone_s)} kills the memory differs from the undisturbed one")
            finished += 1
            path.unlink()
        else:
            redone_s.append(reached_s - (added[0].duration_s if added else 0))
    print(f"{count} kills over {finished} memories, all as if undisturbed; at most {max(redone_s):.1f} s redone")


def corrupted(content, rng):
    data, at = bytearray(content), rng.randrange(len(content))
    match rng.randrange(5):
        case 0:
            return data[:at]
        case 1:
            data[at : at + 500] = bytes(len(data[at : at + 500]))
        case 2:
            del data[at : at + rng.randint(1, 50)]
        case kind:  # single bytes, anywhere or in the header
            for _ in range(rng.randint(1, 20)):
                data[rng.randrange(len(data) if kind == 3 else min(len(data), 1000))] = rng.randrange(256)
    return data


def damage(folder, scene, count):
    times_s = [2 + number / 4 for number in range(6)]
    memory = firsthand.index(
        write_video(folder / "whole.mp4", scene, [number / 4 for number in range(40)]), folder / "whole"
    )
    memory.rename("mug", object=1)
    memory.adjust(interaction=1, start_s=1)
    for number in range(4):
        memory.add_action(1, 2 * number, 2 * number + 2, "ab"[number % 2])
    videos = [write_video(folder / f"a.{kind}", scene, times_s) for kind in ("mp4", "mkv", "ts", "avi")]
    labels = [file for name in ("a.csv", "a.eaf") for file in memory.export(folder / name)]
    rng, before, outcomes = random.Random(0), memory.timeline(), Counter()
    reading = [
        "show",
        "ask when --object 1",
        "export -o out.json",
        "report -o out.html",
        "rebuild --set start_s=1",
        "forget 1 --yes",
        "actions anticipate",
    ]
    for number in range(count):
        original = rng.choice(rng.choice([videos, labels, [memory.path]]))
        (bad := folder / f"bad{original.suffix}").write_bytes(corrupted(original.read_bytes(), rng))
        good = shutil.copy(memory.path, folder / "good")
        if original in videos:
            kind, call = "video", ["index", bad, "-o", good, "--no-names"]
        elif original in labels:
            kind, call = "labels", ["actions", "import", good, bad]
        else:
            words = [folder / word if word.startswith("out") else word for word in rng.choice(reading).split()]
            kind, call = "memory", [*words[: 1 + (words[0] == "actions")], bad, *words[1 + (words[0] == "actions") :]]
        faulthandler.dump_traceback_later(HANG_S, exit=True)
        result = CliRunner().invoke(command, list(map(str, call)))
        after = firsthand.open(good).timeline()
        is_whole = set(before.interactions) <= set(after.interactions) and (
            not result.exit_code or after.actions == before.actions
        )
        if not isinstance(result.exception, SystemExit | None) or not is_whole:
            print(f"{number}: {call[0]} on {original.name}: {result.exception!r}", flush=True)
            outcomes["FAULT"] += 1
        outcomes[f"{kind} {'refused or read in part' if result.exit_code else 'read'}"] += 1
    faulthandler.cancel_dump_traceback_later()
    print(dict(sorted(outcomes.items())))
    raise SystemExit("FAULT" in outcomes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=("kills", "damage"))
    parser.add_argument("--count", type=int)
    parser.add_argument("--cache", type=Path, default=Path("build"))
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    trial, count = {"kills": (kills, 50), "damage": (damage, 500)}[arguments.trial]
    with TemporaryDirectory(dir=arguments.cache) as folder:
        trial(Path(folder), Scene(demo_script()), arguments.count or count)


if __name__ == "__main__":
    main()
