"""`firsthand watch` on a 720p stream at 30 fps, served on loopback: how late its events come, and whether that grows.

    python benchmarks/live.py [--minutes N] [--cache DIR]

The stream is the rendered scene over and over, since only there is the cause of each event known to the frame.
"""

import argparse
import json
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count
from pathlib import Path

import av
import numpy as np
from accuracy import print_table

from firsthand.scene.render import Scene
from firsthand.scene.script import demo_script

FPS, SIZE = 30, (1280, 720)
SAME_EVENT_S = 1.0


def render(path, scene, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream("h264", FPS, {"tune": "zerolatency", "preset": "veryfast", "g": str(FPS)})
        stream.width, stream.height = SIZE
        for number in range(frames):
            container.mux(stream.encode(av.VideoFrame.from_image(scene.shot(number / FPS).picture.resize(SIZE))))
        container.mux(stream.encode())


def serve(video, began):
    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            began[:], numbers = [time.monotonic()], count()
            with (
                suppress(OSError, av.FFmpegError),
                av.open(self.wfile, "w", "mpegts", options={"flush_packets": "1"}) as sent,
            ):
                with av.open(video) as source:
                    stream = sent.add_stream_from_template(source.streams.video[0])
                while True:
                    with av.open(video) as source:
                        for packet in (one for one in source.demux(video=0) if one.size):
                            time_s = next(numbers) / FPS
                            packet.pts = packet.dts = round(time_s / packet.time_base)
                            packet.stream = stream
                            time.sleep(max(began[0] + time_s - time.monotonic(), 0))
                            sent.mux(packet)

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Camera)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def causes(script):
    for hold in script.holds:
        yield from (("picked_up", hold.hand, hold.start_s), ("put_down", hold.hand, hold.end_s))


def watched(address, began, seconds):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "firsthand", "watch", address, "-o", f"{folder}/m"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            threading.Timer(seconds, process.send_signal, [signal.SIGINT]).start()
            for line in process.stdout:
                status = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
                yield json.loads(line) | {
                    "came_s": time.monotonic() - began[0],
                    "mb": status and int(status[1]) // 1024,
                }


def summary(events, script, loop_s):
    """Holds are timed from the scene's truth. Visits are timed from the frame at which the memory puts them."""
    truth, delays = list(causes(script)), {"holds": [], "visits": []}
    for one in events:
        if one["event"] in ("arrived", "left"):
            delays["visits"].append(one["came_s"] - one["time_s"])
        elif "hand" in one and one["event"] != "stored":
            off_s = min(
                (at_s - one["time_s"] % loop_s for *what, at_s in truth if what == [one["event"], one["hand"]]), key=abs
            )
            delays["holds"].append(one["came_s"] - one["time_s"] - off_s if abs(off_s) < SAME_EVENT_S else np.nan)
    row = {"picked up or put down": len(delays["holds"]), "with no cause": int(np.isnan(delays["holds"]).sum())}
    for name, own in delays.items():
        row |= {f"{name}: median s": np.nanmedian(own), f"{name}: worst s": np.nanmax(own)}
    return row | {"peak MB": max(one["mb"] or 0 for one in events)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--cache", type=Path, default=Path("build"))
    arguments, script, began = parser.parse_args(), demo_script(), []
    frames, seconds = int(script.duration_s * FPS), 60 * arguments.minutes
    arguments.cache.mkdir(parents=True, exist_ok=True)
    if not (video := arguments.cache / "live.ts").exists():
        render(video, Scene(script), frames)
    events = list(watched(serve(video, began), began, seconds))
    quarters = {
        f"{number * arguments.minutes / 4:g} to {(number + 1) * arguments.minutes / 4:g}": summary(
            [
                one
                for one in events
                if number <= 4 * one["came_s"] / seconds < number + 1 and one["time_s"] < events[-1]["time_s"] - 2
            ],
            script,
            frames / FPS,
        )
        for number in range(4)
    }
    print_table("Minutes", quarters)
    print(f"\nSamples dropped: {events[-1]['dropped']}")


if __name__ == "__main__":
    main()
