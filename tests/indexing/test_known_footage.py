"""Footage is counted once and none is passed over, in whatever order it arrives."""

import json
import logging
import shutil

import numpy as np
import pytest
from PIL import Image
from support import contents, write_video

import firsthand
from firsthand import IncompleteError, SettingError
from firsthand.query.footage import footage
from firsthand.store.reader import reading

FPS = 2


def pictures(seconds, seed=0):
    cells = np.random.default_rng(seed).integers(0, 256, (seconds * FPS, 6, 8, 3), np.uint8)
    return [Image.fromarray(frame).resize((96, 72)) for frame in cells]


def video(path, seconds, seed=0):
    path.parent.mkdir(exist_ok=True)
    options = {"movflags": "faststart"} if path.suffix == ".mp4" else None
    return write_video(path, pictures(seconds, seed), FPS, options=options)


@pytest.fixture
def index(tmp_path, detector):
    """Index into one memory, at one sample a second, and return the outcomes' statuses and messages."""

    def run(inputs, **options):
        outcomes = []
        try:
            firsthand.index(inputs, tmp_path / "m", detector=detector, sample_hz=1, report=outcomes.append, **options)
        except IncompleteError:
            assert not all(outcome.ok for outcome in outcomes)
        return [outcome.status for outcome in outcomes], " ".join(outcome.message for outcome in outcomes)

    return run


def recordings(tmp_path):
    """Return each recording's id, number of files, length and whether it is complete."""
    found = firsthand.open(tmp_path / "m").recordings()
    return [(item.id, len(item.files), round(item.duration_s, 1), item.complete) for item in found]


def observed_s(tmp_path):
    with reading(tmp_path / "m") as reader:
        return [observation.time_s for observation in reader.observations(1)]


@pytest.mark.parametrize(("name", "half_name"), [("a.mp4", "a.mp4"), ("a.ts", "a.ts"), ("a.mkv", "a.mkv.part")])
def test_a_half_copied_video_is_completed_with_its_corrections(index, tmp_path, name, half_name):
    whole = video(tmp_path / name, 8).read_bytes()
    (tmp_path / half_name).write_bytes(whole[: len(whole) * 2 // 3])
    index(tmp_path / half_name, tags=["P01"])
    memory = firsthand.open(tmp_path / "m")
    assert memory.recordings()[0].duration_s < 7
    memory.add(1, 0.5, 2, hand="left", name="mug")
    memory.add_action(1, 1, 2, "pour")
    before = memory.actions(), memory.corrections()

    (tmp_path / name).write_bytes(whole)
    assert index(tmp_path / name)[0] == ["indexed"]
    assert recordings(tmp_path) == [(1, 1, 8, True)]
    assert observed_s(tmp_path) == pytest.approx(range(8))
    assert (memory.actions(), memory.corrections()) == before
    assert "mug" in [thing.name for thing in memory.objects()]
    assert memory.recordings()[0].tags == ("P01",)
    assert footage(memory.recordings()[0]).picture_at(7).size == (96, 72)
    assert index(tmp_path / name)[0] == ["known"]


def test_another_video_at_the_same_path_is_another_recording(index, tmp_path):
    path = video(tmp_path / "a.mp4", 4)
    path.write_bytes(path.read_bytes()[:-3000])
    assert index(path)[0] == ["partial"]
    assert index(path)[0] == ["partial"]
    assert index(video(path, 5, seed=1))[0] == ["indexed"]
    assert [(id, complete) for id, _, _, complete in recordings(tmp_path)] == [(1, False), (2, True)]


def test_half_a_copy_of_a_known_video_changes_nothing(index, tmp_path):
    path = video(tmp_path / "a.ts", 6)
    index(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "shorter copy" in index(path)[1]
    assert recordings(tmp_path) == [(1, 1, 6, True)]


def test_a_folder_of_frames_grows(index, tmp_path):
    folder = tmp_path / "frames"
    folder.mkdir()
    for count in (4, 8):
        for number, picture in enumerate(pictures(4)[:count]):
            picture.save(folder / f"{number}.png")
        index(folder, fps=FPS)
        assert recordings(tmp_path) == [(1, 1, count / FPS, True)]


def chapter(tmp_path, number):
    return video(tmp_path / "card" / f"GX0{number}0001.MP4", 2, seed=number)


@pytest.mark.parametrize("order", [(1, 2, 3), (1, 3, 2), (3, 2, 1)])
def test_chapters_make_one_recording_in_whatever_order_they_arrive(index, tmp_path, order):
    for number in order:
        index(chapter(tmp_path, number).parent)
    assert recordings(tmp_path) == [(1, 3, 6, True)]
    assert observed_s(tmp_path) == pytest.approx(range(6))


def test_a_chapter_does_not_move_what_a_user_has_labelled(index, tmp_path):
    chapter(tmp_path, 1)
    card = chapter(tmp_path, 3).parent
    index(card)
    firsthand.open(tmp_path / "m").add_action(1, 2.5, 3.5, "pour")
    chapter(tmp_path, 2)
    statuses, message = index(card)
    assert statuses == ["failed"] and "would move" in message
    assert recordings(tmp_path) == [(1, 2, 4, False)]


def test_a_new_chapter_that_cannot_be_read_is_not_passed_over(index, tmp_path):
    card = chapter(tmp_path, 1).parent
    index(card)
    (card / "GX020001.MP4").write_bytes(b"")
    statuses, message = index(card)
    assert statuses == ["partial"] and "GX020001.MP4: the file is empty" in message


def test_chapters_that_were_indexed_apart_stay_apart(index, tmp_path):
    for number in (1, 2):
        index(chapter(tmp_path, number))
    assert index(chapter(tmp_path, 3).parent)[0] == ["known", "indexed"]
    assert recordings(tmp_path) == [(1, 1, 2, True), (2, 2, 4, True)]


def test_a_joined_file_that_was_away_is_read_when_it_is_back(index, tmp_path):
    parts = [video(tmp_path / f"{seed}.mp4", 3, seed) for seed in range(3)]

    def take_away(_):
        if parts[1].exists():
            parts[1].rename(tmp_path / "away")

    assert index(parts, join=True, progress=take_away)[0] == ["partial"]
    (tmp_path / "away").rename(parts[1])
    assert index(parts, join=True)[0] == ["indexed"]
    assert recordings(tmp_path) == [(1, 3, 9, True)]
    assert observed_s(tmp_path) == pytest.approx(range(9))
    assert "another order" in index(parts[::-1], join=True)[1]


def test_a_video_that_was_indexed_by_its_own_times_keeps_them(index, tmp_path):
    world = video(tmp_path / "000" / "world.mp4", 2)
    index(world)
    np.save(world.with_name("world_timestamps.npy"), np.arange(4.0))
    statuses, message = index(world.parent)
    assert statuses == ["known"] and "index it anew" in message
    assert recordings(tmp_path) == [(1, 1, 2, True)]


def test_a_video_without_its_timestamps_is_still_known(index, tmp_path):
    world = video(tmp_path / "000" / "world.mp4", 2)
    np.save(world.with_name("world_timestamps.npy"), np.arange(4.0))
    index(world)
    assert index(shutil.copy(world, tmp_path))[0] == ["known"]
    assert recordings(tmp_path) == [(1, 1, 4, True)]


def write_detections(path, left=0.1):
    path.parent.mkdir(parents=True, exist_ok=True)
    hands = [{"side": "left", "box": [left, 0.5, 0.4, 1.0], "object_box": [0.3, 0.4, 0.5, 0.6]}]
    path.write_text(json.dumps([{"time_s": time_s, "hands": hands} for time_s in range(2)]), encoding="utf-8")
    return path


def test_detections_are_not_ignored_for_a_known_video(index, tmp_path):
    ours = video(tmp_path / "a.mp4", 2)
    theirs = video(tmp_path / "b.mp4", 2, seed=1)
    detections = write_detections(tmp_path / "d.json")
    index(ours)
    index(theirs, detections=detections)
    assert index(theirs, detections=detections)[0] == index(theirs)[0] == ["known"]
    for path, left in ((ours, 0.1), (theirs, 0.2)):
        statuses, message = index(path, detections=write_detections(detections, left))
        assert statuses == ["failed"] and "detections" in message


def test_a_recording_does_not_go_on_without_its_detections(index, tmp_path):
    card = chapter(tmp_path, 1).parent
    index(card, detections=write_detections(tmp_path / "d.json"))
    chapter(tmp_path, 2)
    assert "--detections" in index(card)[1]
    assert recordings(tmp_path) == [(1, 1, 2, True)]


def test_videos_of_one_name_do_not_share_detections(index, tmp_path):
    videos = [video(tmp_path / f"p{seed}" / "a.mp4", 2, seed) for seed in (1, 2)]
    write_detections(tmp_path / "given" / "a.json")
    with pytest.raises(SettingError, match="fits both"):
        index(videos, detections=tmp_path / "given")
    write_detections(tmp_path / "given" / "p2" / "a.json")
    assert index(videos, detections=tmp_path / "given")[0] == ["indexed", "indexed"]


def test_other_models_are_not_ignored_for_a_known_video(index, run, tmp_path, monkeypatch):
    path = video(tmp_path / "a.mp4", 1)
    index(path)

    class LargeDetector(firsthand.Detector):
        def __init__(self, *_):
            self.features_id = "large"

    monkeypatch.setattr("firsthand.perception.detector.Detector", LargeDetector)
    result = run("index", path, "-o", tmp_path / "m", "--large")
    assert result.exit_code == 1 and "another backbone" in result.stderr


def test_what_is_left_out_is_said_by_the_command_and_the_library(index, run, tmp_path, caplog):
    card = chapter(tmp_path, 1).parent
    index(card)
    firsthand.open(tmp_path / "m").export(card / "annotated.mp4")
    result = run("index", card, "-o", tmp_path / "m")
    assert result.exit_code == 0 and "annotated.mp4: left out as a video that firsthand exported" in result.stderr
    with caplog.at_level(logging.WARNING):
        firsthand.index(card, tmp_path / "m")
    assert "annotated.mp4: left out" in caplog.text
    assert len(recordings(tmp_path)) == 1


def test_workers_complete_a_recording_as_one_run_would_have_made_it(index, tmp_path, detector):
    card = video(tmp_path / "card" / "GX010001.MP4", 12).parent
    index(card)
    chapter(tmp_path, 2)
    assert index(card, workers=2)[0] == ["indexed"]
    firsthand.index(card, tmp_path / "at-once", detector=detector, sample_hz=1)
    completed = contents(tmp_path / "m")
    at_once = contents(tmp_path / "at-once")
    for table in ("recordings", "files", "observations", "thumbnails"):
        assert completed[table] == at_once[table]
