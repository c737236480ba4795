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
from itertools import count, pairwise
from pathlib import Path

import av
import numpy as np
from accuracy import print_table

from firsthand.scene.render import Scene
from firsthand.scene.script import demo_script

FPS = 30
SIZE = (1280, 720)
SAME_EVENT_S = 1.0


def render(path, scene, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream("h264", FPS, {"tune": "zerolatency", "preset": "veryfast", "g": str(FPS)})
        stream.width, stream.height = SIZE
        for number in range(frames):
            container.mux(stream.encode(av.VideoFrame.from_image(scene.shot(number / FPS).picture.resize(SIZE))))
        container.mux(stream.encode())


def stream_forever(video, connection, began):
    """Send the video's packets over and over as MPEG-TS, each at its time after `began`."""
    numbers = count()
    with av.open(connection, "w", "mpegts", options={"flush_packets": "1"}) as output:
        with av.open(video) as source:
            stream = output.add_stream_from_template(source.streams.video[0])
        while True:
            with av.open(video) as source:
                for packet in source.demux(video=0):
                    if not packet.size:
                        continue
                    time_s = next(numbers) / FPS
                    packet.pts = packet.dts = round(time_s / packet.time_base)
                    packet.stream = stream
                    time.sleep(max(began + time_s - time.monotonic(), 0))
                    output.mux(packet)


class Camera(HTTPServer):
    """Serves a video on loopback as a live stream. `began` is the monotonic time of its first frame."""

    def __init__(self, video):
        super().__init__(("127.0.0.1", 0), StreamHandler)
        self.video = video
        self.began = None
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class StreamHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.server.began = time.monotonic()
        with suppress(OSError, av.FFmpegError):  # the watcher has hung up
            stream_forever(self.server.video, self.wfile, self.server.began)

    def log_message(self, *_):
        pass


def resident_mb(pid):
    """Return the memory of a process, or 0 once it has ended. It needs Linux."""
    match = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(encoding="utf-8"))
    return int(match[1]) // 1024 if match else 0


def watched(camera, seconds):
    """Yield the events of `firsthand watch`, each with the second of the stream at which it came."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "firsthand", "watch", camera.url, "-o", f"{folder}/m"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            threading.Timer(seconds, process.send_signal, [signal.SIGINT]).start()
            for line in process.stdout:
                yield json.loads(line) | {"came_s": time.monotonic() - camera.began, "mb": resident_mb(process.pid)}


def hold_delay_s(event, script, loop_s):
    """Return how long after the true grasp or release its event came, or NaN if the scene has none near it."""
    holds = [hold for hold in script.holds if hold.hand == event["hand"]]
    true_times_s = [hold.start_s if event["event"] == "picked_up" else hold.end_s for hold in holds]
    error_s = min((true_s - event["time_s"] % loop_s for true_s in true_times_s), key=abs)
    if abs(error_s) >= SAME_EVENT_S:
        return np.nan
    return event["came_s"] - event["time_s"] - error_s


def summary(events, script, loop_s):
    """Holds are timed from the scene's truth. Visits are timed from the frame at which the memory puts them."""
    delays = {"holds": [], "visits": []}
    for event in events:
        if event["event"] in ("arrived", "left"):
            delays["visits"].append(event["came_s"] - event["time_s"])
        elif event["event"] in ("picked_up", "put_down"):
            delays["holds"].append(hold_delay_s(event, script, loop_s))
    row = {"picked up or put down": len(delays["holds"]), "with no cause": int(np.isnan(delays["holds"]).sum())}
    for name, delays_s in delays.items():
        row[f"{name}: median s"] = np.nanmedian(delays_s)
        row[f"{name}: worst s"] = np.nanmax(delays_s)
    return row | {"peak MB": max(event["mb"] for event in events)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--cache", type=Path, default=Path("build"))
    arguments = parser.parse_args()
    script = demo_script()
    frames = int(script.duration_s * FPS)
    arguments.cache.mkdir(parents=True, exist_ok=True)
    video = arguments.cache / "live.ts"
    if not video.exists():
        render(video, Scene(script), frames)

    events = list(watched(Camera(video), 60 * arguments.minutes))
    # The last events come of stopping, and not of the scene.
    before_the_end = [event for event in events if event["time_s"] < events[-1]["time_s"] - 2]
    quarters = {}
    for start, end in pairwise(np.linspace(0, arguments.minutes, 5)):
        in_quarter = [event for event in before_the_end if start <= event["came_s"] / 60 < end]
        quarters[f"{start:g} to {end:g}"] = summary(in_quarter, script, frames / FPS)
    print_table("Minutes", quarters)
    print(f"\nSamples dropped: {events[-1]['dropped']}")


if __name__ == "__main__":
    main()
