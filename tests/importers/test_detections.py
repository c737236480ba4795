import json
import os
import pickle
import struct

import pytest
from support import greys, write_video

import firsthand
from firsthand.importers.detections.files import read_detections

HAND = (0.5, 0.5, 0.75, 1.0)
NEAR = (0.25, 0.25, 0.5, 0.5)
FAR = (0.625, 0.375, 0.75, 0.5)


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "P01_101.mp4", greys(40))


def field(number, value):
    """Protobuf's wire format, written out so that the test does not share the reader's schema."""
    if isinstance(value, bytes):
        return bytes([number << 3 | 2, len(value)]) + value
    if isinstance(value, float):
        return bytes([number << 3 | 5]) + struct.pack("<f", value)
    return bytes([number << 3, value] if value < 128 else [number << 3, value % 128 + 128, value // 128])


def message(*values):
    return b"".join(field(number, value) for number, value in enumerate(values, start=1))


def epic_frame(number, state, object_score=0.9):
    hand = message(message(*HAND), 0.9, state, message(-0.25, -0.25), 1)
    objects = [message(message(*box), object_score) for box in (FAR, NEAR)]
    return message(b"P01_101", number, hand, objects[0]) + field(4, objects[1])


def test_an_epic_file_at_its_own_frame_rate_drives_the_memory(video, detector, tmp_path):
    frames = [epic_frame(number, 3 if 50 < number <= 150 else 0) for number in range(1, 201)]
    (tmp_path / "P01_101.pkl").write_bytes(pickle.dumps(frames))
    (held,) = firsthand.index(video, tmp_path / "m", detections=tmp_path, detector=detector).interactions()
    assert (held.hand, held.start_s, held.end_s, held.boxes[0][1:]) == ("right", 1, 3, NEAR)


def test_an_epic_hand_may_hold_something_that_was_not_found(video, tmp_path):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps([epic_frame(number, 4, 0.1) for number in range(1, 41)]))
    (hand,) = read_detections(tmp_path / "a.pkl", video, 4.0).at(2.0)
    assert (hand.holding, hand.objects) == (True, ())


def test_json_in_any_order_drives_the_memory(video, run, tmp_path):
    hands = [{"side": "Left", "box": HAND, "object_box": NEAR}]
    (tmp_path / "a.json").write_text(
        json.dumps([{"time_s": step / 4, "hands": hands} for step in range(11, 3, -1)]), encoding="utf-8"
    )
    run("index", video, "-o", tmp_path / "m", "--detections", tmp_path / "a.json")
    (held,) = firsthand.open(tmp_path / "m").interactions()
    assert (held.hand, held.start_s, held.end_s) == ("left", 1, 3)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pkl", pickle.dumps([Trap()]), "asks to run"),
        ("a.pkl", pickle.dumps([b"\xff\xff"]), "not a pickled list"),
        ("a.pkl", pickle.dumps([epic_frame(900, 0)]), "900 frames do not fit"),
        ("a.json", b"{}", "expected a list"),
        ("a.json", b'[{"time_s": 1}]', "'hands' is missing"),
        ("a.json", b'[{"time_s": 1500, "hands": []}]', "outside the video"),
        ("a.json", b'[{"time_s": 1, "hands": [{"side": "left", "box": [10, 20, 90, 80]}]}]', "in 0..1"),
    ],
)
def test_a_wrong_file_is_explained_and_runs_nothing(video, tmp_path, monkeypatch, name, content, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(firsthand.InputError, match=cause):
        read_detections(tmp_path / name, video, 4.0)
    assert not (tmp_path / "sprung").exists()


def test_numbers_as_text_and_empty_values_are_accepted(video, tmp_path):
    hand = {"side": "R", "score": "0.5", "box": list(map(str, HAND)), "objects": None, "object_box": [], "extra": 1}
    entries = [{"time_s": "1", "hands": [hand]}, {"time_s": 2, "hands": None}]
    (tmp_path / "a.json").write_text(json.dumps(entries), encoding="utf-16")
    detections = read_detections(tmp_path / "a.json", video, 4.0)
    assert [(hand.side, hand.score, hand.box) for hand in detections.at(1.0)] == [("right", 0.5, HAND)]
    assert detections.at(2.0) == []
