import io
import json
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import av
import numpy as np
import pytest
from support import greys, noise, write_video

import firsthand
from firsthand import InputError, SettingError
from firsthand.video.frame import Frame
from firsthand.video.stream import Stream


def rows(memory, table):
    with closing(sqlite3.connect(memory.path)) as database:
        return database.execute(f"SELECT * FROM {table}").fetchall()


def test_pushed_frames_give_the_files_memory_and_timely_events(scene_memory, detector, tmp_path):
    told = []
    with (
        av.open(scene_memory.recordings()[0].files[0]) as video,
        firsthand.Live(tmp_path / "m", detector=detector) as live,
    ):
        for frame in video.decode(video=0):
            told += [(frame.time, event) for event in live.push(frame, frame.time)]
            if frame.time == 30:
                assert firsthand.open(tmp_path / "m").ask("last-left", object=1).results
    memory = firsthand.open(tmp_path / "m")
    for table in ("observations", "thumbnails"):
        assert rows(memory, table) == rows(scene_memory, table)
    assert memory.interactions() == scene_memory.interactions()
    assert [one.place for one in memory.visits()] == [one.place for one in scene_memory.visits()]
    for name, edge in (("picked_up", "start_s"), ("put_down", "end_s")):
        events = {(one["hand"], one["time_s"]): now_s for now_s, one in told if one["event"] == name}
        for hold in memory.interactions():
            assert events[hold.hand, getattr(hold, edge)] - getattr(hold, edge) < 1.25
    again = [one for _, one in told if one["event"] == "picked_up"][-1]
    assert again["object"] == memory.interactions()[-1].object
    assert {"arrived", "left", "stored", "next_object"} < {one["event"] for _, one in told}


def test_a_gap_ends_what_goes_on_and_outlasts_a_rebuild(scene, detector, tmp_path):
    with firsthand.Live(tmp_path / "m", detector=detector) as live:
        for time_s in np.arange(2, 4, 0.25):
            live.push(np.asarray(scene.shot(time_s).picture), time_s)
        assert "put_down" in [one["event"] for one in live.gap()]
        for time_s in np.arange(5, 7, 0.25):
            live.push(scene.shot(time_s).picture, time_s)
        with pytest.raises(SettingError, match="before the last"):
            live.push(scene.shot(0).picture, 1)
        with pytest.raises(SettingError, match="RGB array"):
            live.push(np.zeros((4, 4)), 7)
    memory = firsthand.open(tmp_path / "m")
    before = memory.timeline()
    assert [(one.start_s, round(one.end_s)) for one in memory.interactions(hand="left")] == [(2, 4), (5, 7)]
    memory.rebuild()
    assert memory.timeline() == before


def test_next_actions_are_told_with_a_model(own_memory, scene, detector, tmp_path):
    for number in range(8):
        own_memory.add_action(1, 5 * number, 5 * number + 5, "ab"[number % 2])
    own_memory.train_actions("next", model := tmp_path / "model", members=1, epochs=1, epoch_steps=5)
    with firsthand.Live(own_memory.path, model=model, detector=detector) as live:
        (event,) = [one for one in live.push(scene.shot(0).picture, 0) if one["event"] == "next_action"]
    assert {one["label"] for one in event["next"]} == {"a", "b"}


def test_no_frame_leaves_no_file(detector, tmp_path):
    firsthand.Live(tmp_path / "m", detector=detector).close()
    assert not list(tmp_path.iterdir())


@contextmanager
def camera(frames_a_connection):
    """A Motion JPEG camera on loopback, which hangs up after some frames."""

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if "missing" in self.path else 200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            for picture in noise(frames_a_connection):
                picture.save(jpeg := io.BytesIO(), "JPEG")
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.tell()}\r\n\r\n"
                try:
                    self.wfile.write(head.encode() + jpeg.getvalue() + b"\r\n")
                except OSError:
                    return
                time.sleep(0.05)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_broken_stream_reconnects_ctrl_c_closes_and_no_password_is_kept(tmp_path):
    with camera(50) as host:
        address = f"http://admin:s3cret@{host}/s3cret?token=s3cret"
        command = [sys.executable, "-m", "firsthand", "watch", address, "-o", tmp_path / "m"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            lines = []
            while sum('"disconnected"' in line for line in lines) < 2 and process.poll() is None:
                lines.append(process.stdout.readline())
            process.send_signal(signal.SIGINT)
            rest, errors = process.communicate(timeout=60)
        with pytest.raises(InputError, match="404") as refusal:
            firsthand.Watch(f"http://admin:s3cret@{host}/missing", tmp_path / "other")
    assert (process.returncode, errors) == (0, "") and refusal.value.__suppress_context__
    events = [json.loads(line)["event"] for line in [*lines, *rest.splitlines()]]
    assert events[:3] == ["started", "disconnected", "reconnected"] and events[-1] == "stopped"
    memory = firsthand.open(tmp_path / "m")
    assert (memory.recordings()[0].complete, memory.recordings()[0].files) == (True, (f"http://{host}",))
    assert max(b[1] - a[1] for a, b in pairwise(rows(memory, "observations"))) > 0.3
    assert b"s3cret" not in memory.path.read_bytes() + "".join([*lines, rest, str(refusal.value)]).encode()


def test_a_slow_reader_gets_the_latest_frames_and_not_all(tmp_path):
    stream = Stream(str(write_video(tmp_path / "a.mp4", greys(20))))
    items = stream.items(10)
    next(items)
    while not stream.end_s:
        time.sleep(0.05)
    assert [round(one.time_s, 1) for one in items if isinstance(one, Frame)] == [1.8, 1.9] and stream.dropped


def test_a_watched_file_can_be_played_and_can_still_be_indexed(clip, detector, tmp_path):
    events = list(firsthand.Watch(video := clip("a.mp4", 2, 4), tmp_path / "m", detector=detector))
    assert (events[-1]["event"], events[-1]["time_s"]) == ("stopped", 2)
    memory = firsthand.index(video, tmp_path / "m", detector=detector)
    assert len(memory.recordings()) == 2 and memory.export(tmp_path / "b.mp4", recording=1)


@pytest.mark.parametrize(("source", "cause"), [("gone.mp4", "No such file"), ("ftp://a:s3cret@x", "must begin with")])
def test_a_wrong_source_says_why(source, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        firsthand.Watch(source, tmp_path / "m")
