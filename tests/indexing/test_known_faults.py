"""What users report against other tools, and what cameras write: each from a generated file to its memory."""

import gc
import json
import os
from fractions import Fraction
from itertools import pairwise
from uuid import uuid4

import av
import numpy as np
import pytest
from PIL import Image
from support import contents, greys, noise, write_video

import firsthand
from firsthand.scene import sprites
from firsthand.scene.render import Scene
from firsthand.scene.script import VIEW, Script
from firsthand.store.reader import reading

FPS = 4


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, detector):
    return lambda video, **options: firsthand.index(
        video, tmp_path_factory.getbasetemp() / uuid4().hex, detector=detector, **options
    )


@pytest.fixture
def watched(indexed, tmp_path):
    return lambda pictures: indexed(write_video(tmp_path / f"{uuid4().hex}.mp4", pictures, FPS))


def holding(hand="left", thing="mug"):
    """A story that has got as far as a hold, after 1.6 s."""
    script = Script()
    script.take(hand, thing)
    return script


def filmed(script, start_s, end_s):
    scene = Scene(script)
    return [scene.shot(number / FPS).picture for number in range(round(FPS * start_s), round(FPS * end_s))]


@pytest.fixture(scope="module")
def hold():
    """Two seconds of the mug in the left hand."""
    return filmed(holding(), 1.5, 3.5)


@pytest.fixture(scope="module")
def plain(hold, indexed, tmp_path_factory):
    return indexed(write_video(tmp_path_factory.mktemp("plain") / "a.mp4", hold, FPS))


def observations_of(memory):
    with reading(memory.path) as reader:
        return list(reader.observations(1))


def context(**values):
    return lambda stream: [setattr(stream.codec_context, name, value) for name, value in values.items()]


CAMERAS = {
    "rotation metadata": (
        lambda picture: picture.rotate(-90, expand=True),
        {"prepare": lambda stream: stream.set_display_rotation(90)},
    ),
    "non-square pixels": (
        lambda picture: picture.resize((VIEW[0] * 3 // 4, VIEW[1])),
        {"prepare": context(sample_aspect_ratio=Fraction(4, 3))},
    ),
    "10-bit HEVC": (
        lambda picture: picture,
        {"codec": "libx265", "prepare": context(pix_fmt="yuv420p10le", options={"x265-params": "log-level=none"})},
    ),
    "interlaced": (lambda picture: picture, {"prepare": context(options={"flags": "+ildct+ilme"})}),
    "uneven times from above zero": (lambda picture: picture, {"times_s": [7, 7.3, 7.5, 7.8, 8, 8.35, 8.5, 8.75]}),
}


@pytest.mark.parametrize("camera", CAMERAS)
def test_a_cameras_file_gives_a_memory_like_the_plain_ones(camera, hold, plain, indexed, tmp_path):
    stored, options = CAMERAS[camera]
    memory = indexed(write_video(tmp_path / "a.mp4", [stored(picture) for picture in hold], FPS, **options))
    (found,) = memory.interactions()
    (true,) = plain.interactions()
    assert (found.hand, memory.recordings()[0].parts[0].size) == (true.hand, VIEW)
    assert (found.start_s, found.end_s) == pytest.approx((true.start_s, true.end_s), abs=0.4)
    assert np.median(found.boxes, 0)[1:] == pytest.approx(np.median(true.boxes, 0)[1:], abs=0.04)


def test_a_portrait_video_has_its_boxes_in_its_own_picture(hold, plain, watched):
    (found,) = watched([picture.crop((60, 0, 340, 360)) for picture in hold]).interactions()
    (true,) = plain.interactions()
    in_the_wide_one = np.median(found.boxes, 0)[1:] * (280 / 640, 1, 280 / 640, 1) + (60 / 640, 0, 60 / 640, 0)
    assert in_the_wide_one == pytest.approx(np.median(true.boxes, 0)[1:], abs=0.04)


def test_two_hours_of_video_are_not_loaded_whole(detector, tmp_path):
    video = write_video(tmp_path / "a.mp4", greys(1440), times_s=range(0, 7200, 5))
    path = tmp_path / "m"

    def pictures():
        return sum(issubclass(type(value), Image.Image | av.VideoFrame) for value in gc.get_objects())

    def stop_once_saved(progress):
        if path.stat().st_size and firsthand.open(path).recordings():
            raise KeyboardInterrupt(progress.done_s, progress.total_s, pictures() - before)

    before = pictures()
    with pytest.raises(KeyboardInterrupt) as stopped:
        firsthand.index(video, path, detector=detector, progress=stop_once_saved)
    read_s, total_s, held = stopped.value.args
    assert read_s < total_s / 4 and total_s > 7000 and held < 360


def test_ids_do_not_depend_on_what_else_the_process_handled(plain, watched, indexed):
    assert watched(filmed(holding("right", "bottle"), 1.5, 3)).objects() == [firsthand.Object(1, None)]
    assert contents(indexed(plain.recordings()[0].files[0]).path) == contents(plain.path)


def test_one_place_is_a_result(plain):
    assert [visit.place for visit in plain.visits()] == [1] and plain.ask("where", object=1).results


def test_a_blank_scene_leaves_no_nan_and_missed_detections_no_new_identity(hold, watched, tmp_path):
    blank = [Image.new("RGB", VIEW, colour) for colour in ("black", "black", "white")]
    memory = watched(hold[:6] + blank + hold[2:])
    seen = observations_of(memory)
    assert any(all(hand.score < 0.5 for hand in observation.hands) for observation in seen)
    for observation in seen:
        boxes = [value for found in observation.hands + observation.candidates for value in (found.score, *found.box)]
        assert np.isfinite([*boxes, *(vars(observation.motion).values() if observation.motion else ())]).all()
    found = json.loads(memory.export(tmp_path / "a.json")[0].read_text(encoding="utf-8"), parse_constant=pytest.fail)
    assert {interaction["object"] for interaction in found["interactions"]} == {1}
    assert found["interactions"][0]["start_s"] < 1 and found["interactions"][-1]["end_s"] > 3


def test_a_head_turn_is_no_new_place(watched):
    script = holding()
    script.camera.move(3, 3.5, (800, 0))
    script.camera.move(3.5, 4, (0, 0))
    memory = watched(filmed(script, 1.5, 5.5))
    assert len(memory.places()) == 1
    assert memory.visits()[0].start_s < 1 and memory.visits()[-1].end_s > 3


@pytest.mark.parametrize(("hand", "thing", "edge"), [("left", "mug", 10), ("right", "bottle", VIEW[0] - 10)])
def test_a_hand_keeps_its_side_at_the_edge_of_the_picture(watched, hand, thing, edge):
    script = holding(hand, thing)
    script.hands["left" if hand == "right" else "right"].move(0, 1, (320, 900))  # alone, with no other to go by
    script.hands[hand].move(2.25, 3, (edge, 250))
    memory = watched(filmed(script, 1.5, 4.5))
    assert {interaction.hand for interaction in memory.interactions()} == {hand}
    during_the_hold = [observation for observation in observations_of(memory) if observation.time_s > 1.4]
    detections = [detection for observation in during_the_hold for detection in observation.hands]
    assert {detection.side for detection in detections if detection.score > 0.5} == {hand}


@pytest.mark.parametrize("colour", [(60, 120, 220), (30, 30, 30)], ids=["blue", "black"])
def test_gloves_are_seen(watched, monkeypatch, colour):
    monkeypatch.setattr(sprites, "SKINS", [colour])
    assert [interaction.hand for interaction in watched(filmed(holding(), 1.5, 3.5)).interactions()] == ["left"]


def test_no_span_ends_before_it_starts_when_the_clock_runs_back(hold, indexed, tmp_path):
    video = write_video(tmp_path / "a.ts", hold[:7], FPS)
    video.write_bytes(video.read_bytes() * 2)
    memory = indexed(video)
    spans = memory.interactions() + memory.visits()
    assert all(0 <= span.start_s < span.end_s <= memory.recordings()[0].duration_s for span in spans)
    assert max(span.end_s for span in spans) == pytest.approx(3.5, abs=0.3)


@pytest.mark.parametrize("name", ["whole.mp4", "cut.mp4", "raw.h264"])
def test_progress_reaches_its_end_whatever_the_header_says(indexed, tmp_path, name):
    video = write_video(tmp_path / name, noise(6), 1, options={"movflags": "faststart"} if "mp4" in name else None)
    steps = []
    if name == "cut.mp4":
        os.truncate(video, video.stat().st_size * 4 // 5)
        with pytest.raises(firsthand.IncompleteError, match=r"the last [12]\.0 s of 6\.0 s are missing"):
            indexed(video, progress=steps.append)
    else:
        indexed(video, fps=1, progress=steps.append)
    assert steps[-1].done_s == steps[-1].total_s >= 4
    assert all(0 <= later.done_s - earlier.done_s <= 2 for earlier, later in pairwise(steps))


def test_no_feature_comes_from_a_later_frame(hold, indexed, tmp_path):
    """Which frames are sampled may depend on the next second. What is seen in them may not."""
    seen = []
    for name, future in (("same", hold[4:]), ("other", noise(4, VIEW))):
        folder = tmp_path / name
        folder.mkdir()
        for number, picture in enumerate(filmed(holding(), 0.25, 2) + future):
            picture.save(folder / f"{number}.bmp")
        seen.append(
            {
                observation.time_s: observation
                for observation in observations_of(indexed(folder, fps=FPS))
                if observation.time_s < 1.75
            }
        )
    first, second = seen
    assert [time_s for time_s in first if time_s < 0.75] == [time_s for time_s in second if time_s < 0.75]
    shared = first.keys() & second.keys()
    assert max(shared) >= 0.75

    def surely_held(observation):
        return [candidate for candidate in observation.candidates if candidate.hand and candidate.score > 0.8]

    for time_s in shared:
        assert first[time_s].scene @ second[time_s].scene > 0.99
        assert first[time_s].class_token @ second[time_s].class_token > 0.99
        for held, other in zip(surely_held(first[time_s]), surely_held(second[time_s]), strict=False):
            assert held.feature @ other.feature > 0.99
            assert held.box == pytest.approx(other.box, abs=0.01)
