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
    timed_events = []
    with (
        av.open(scene_memory.recordings()[0].files[0]) as video,
        firsthand.Live(tmp_path / "m", detector=detector) as live,
    ):
        for frame in video.decode(video=0):
            timed_events += [(frame.time, event) for event in live.push(frame, frame.time)]
            if frame.time == 30:
                assert firsthand.open(tmp_path / "m").ask("last-left", object=1).results
    memory = firsthand.open(tmp_path / "m")
    for table in ("observations", "thumbnails"):
        assert rows(memory, table) == rows(scene_memory, table)
    assert memory.interactions() == scene_memory.interactions()
    assert [visit.place for visit in memory.visits()] == [visit.place for visit in scene_memory.visits()]

    events = [event for _, event in timed_events]
    stored_holds = [event for event in events if "interaction" in event]
    assert stored_holds
    for name, edge in (("picked_up", "start_s"), ("put_down", "end_s")):
        reported_s = {
            (event["hand"], event["time_s"]): now_s for now_s, event in timed_events if event["event"] == name
        }
        for stored in stored_holds:
            assert reported_s[stored["hand"], stored[edge]] - stored[edge] < 1.25
        for interaction in memory.interactions():  # hindsight has moved its edges a little
            times_s = [time_s for hand, time_s in reported_s if hand == interaction.hand]
            assert min(abs(time_s - getattr(interaction, edge)) for time_s in times_s) <= 0.5
    pick_ups = [event for event in events if event["event"] == "picked_up"]
    assert pick_ups[-1]["object"] == memory.interactions()[-1].object
    assert {"arrived", "left", "stored", "next_object"} < {event["event"] for event in events}


def test_a_gap_ends_what_goes_on_and_outlasts_a_rebuild(scene, detector, tmp_path):
    with firsthand.Live(tmp_path / "m", detector=detector) as live:
        for time_s in np.arange(2, 4, 0.25):
            live.push(np.asarray(scene.shot(time_s).picture), time_s)
        assert "put_down" in [event["event"] for event in live.gap()]
        for time_s in np.arange(5, 7, 0.25):
            live.push(scene.shot(time_s).picture, time_s)
        with pytest.raises(SettingError, match="before the last"):
            live.push(scene.shot(0).picture, 1)
        with pytest.raises(SettingError, match="RGB array"):
            live.push(np.zeros((4, 4)), 7)
    memory = firsthand.open(tmp_path / "m")
    before = memory.timeline()
    assert [(hold.start_s, round(hold.end_s)) for hold in memory.interactions(hand="left")] == [(2, 4), (5, 7)]
    memory.rebuild()
    assert memory.timeline() == before


def test_next_actions_are_told_with_a_model(own_memory, scene, detector, tmp_path):
    for number in range(8):
        own_memory.add_action(1, 5 * number, 5 * number + 5, "ab"[number % 2])
    model = tmp_path / "model"
    own_memory.train_actions("next", model, members=1, epochs=1, epoch_steps=5)
    with firsthand.Live(own_memory.path, model=model, detector=detector) as live:
        events = live.push(scene.shot(0).picture, 0)
    (anticipation,) = [event for event in events if event["event"] == "next_action"]
    assert {guess["label"] for guess in anticipation["next"]} == {"a", "b"}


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
                jpeg = io.BytesIO()
                picture.save(jpeg, "JPEG")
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


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to one process")
def test_a_broken_stream_reconnects_ctrl_c_closes_and_no_password_is_kept(tmp_path):
    with camera(50) as host:
        address = f"http://admin:s3cret@{host}/s3cret?token=s3cret"
        command = [sys.executable, "-m", "firsthand", "watch", address, "-o", tmp_path / "m"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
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
    assert max(later[1] - earlier[1] for earlier, later in pairwise(rows(memory, "observations"))) > 0.3
    assert b"s3cret" not in memory.path.read_bytes() + "".join([*lines, rest, str(refusal.value)]).encode()


def test_a_slow_reader_gets_the_latest_frames_and_not_all(tmp_path):
    stream = Stream(str(write_video(tmp_path / "a.mp4", greys(20))))
    items = stream.items(10)
    next(items)
    while not stream.end_s:
        time.sleep(0.05)
    assert [round(frame.time_s, 1) for frame in items if isinstance(frame, Frame)] == [1.8, 1.9]
    assert stream.dropped


def test_a_watched_file_can_be_played_and_can_still_be_indexed(clip, detector, tmp_path):
    video = clip("a.mp4", 2, 4)
    events = list(firsthand.Watch(video, tmp_path / "m", detector=detector))
    assert (events[-1]["event"], events[-1]["time_s"]) == ("stopped", 2)
    memory = firsthand.index(video, tmp_path / "m", detector=detector)
    assert len(memory.recordings()) == 2 and memory.export(tmp_path / "b.mp4", recording=1)


@pytest.mark.parametrize(("source", "cause"), [("gone.mp4", "No such file"), ("ftp://a:s3cret@x", "must begin with")])
def test_a_wrong_source_says_why(source, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        firsthand.Watch(source, tmp_path / "m")
