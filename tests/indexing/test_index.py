import io
import os
import shutil
from dataclasses import replace

import pytest
import torch
from PIL import Image
from support import greys, noise, write_video

import firsthand
from firsthand.store.reader import reading


def findings(memory):
    return replace(memory.timeline(), recordings=[])


def test_adding_a_video_keeps_what_was_there_and_the_identities(own_memory, clip, detector):
    before = own_memory.timeline()
    firsthand.index(clip("again.mp4", 0, 6), own_memory.path, detector=detector)
    assert own_memory.interactions(recording=1) == before.interactions
    assert [interaction.object for interaction in own_memory.interactions(recording=2)] == [
        interaction.object for interaction in before.interactions[:2]
    ]
    assert [visit.place for visit in own_memory.visits(recording=2)] == [before.visits[0].place]


def test_the_same_video_is_never_added_twice(clip, detector, tmp_path):
    first = clip("a.mp4", 0, 2)
    second = clip("b.mp4", 2, 4)
    path = tmp_path / "m.firsthand"
    outcomes = []
    renamed = shutil.copy(first, tmp_path / "renamed.mp4")
    memory = firsthand.index([first, renamed], path, detector=detector, report=outcomes.append)
    assert [outcome.status for outcome in outcomes] == ["indexed", "known"]
    before = path.read_bytes()
    firsthand.index(first, path, detector=lambda: pytest.fail("no model is needed"))
    for inputs, cause in (
        ([second, first], "already part of recording 1"),
        ([second, second], "given twice"),
    ):
        with pytest.raises(firsthand.IncompleteError, match=cause):
            firsthand.index(inputs, path, join=True, detector=detector)
    assert path.read_bytes() == before
    assert len(memory.recordings()) == 1


def test_a_hold_runs_on_across_joined_files(clip, detector, tmp_path):
    parts = [clip("b.mp4", 0, 3), clip("a.mp4", 3, 6)]
    memory = firsthand.index(parts, tmp_path / "m.firsthand", join=True, detector=detector)
    assert memory.recordings() == [firsthand.Recording(1, tuple(map(str, parts)), 6.0, True)]
    (mug,) = memory.interactions(hand="left")
    assert (mug.start_s, mug.end_s) == pytest.approx((1.8, 6), abs=0.5)


def test_a_frame_folder_is_a_recording(scene, detector, tmp_path):
    for number in range(8):
        scene.shot(number / 2).picture.save(tmp_path / f"frame_{15 * number + 1}.jpg")
    (mug,) = firsthand.index(tmp_path, tmp_path / "m.firsthand", fps=30, detector=detector).interactions(hand="left")
    assert (mug.start_s, mug.end_s) == pytest.approx((1.8, 4), abs=0.5)


def test_an_interrupted_run_keeps_its_work_and_resumes_to_the_same_memory(clip, detector, tmp_path):
    video = clip("a.mp4", 0, 24)
    path = tmp_path / "m.firsthand"
    threads = torch.get_num_threads()

    def interrupt(progress):
        if progress.done_s > 19:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        firsthand.index(video, path, detector=detector, progress=interrupt)
    assert torch.get_num_threads() == threads
    assert [(recording.duration_s, recording.complete) for recording in firsthand.open(path).recordings()] == [
        (10, False)
    ]
    seen = []
    resumed = firsthand.index(video, path, detector=detector, progress=seen.append)
    assert (seen[0].done_s, seen[-1].done_s, seen[-1].total_s) == (10, 24, 24)
    whole = firsthand.index(video, tmp_path / "whole.firsthand", detector=detector)
    assert whole.interactions() and resumed.timeline() == whole.timeline()


def test_bad_inputs_do_not_stop_the_others(clip, detector, tmp_path):
    cut = write_video(tmp_path / "cut.mp4", noise(40), options={"movflags": "faststart"})
    os.truncate(cut, cut.stat().st_size // 2)
    with pytest.raises(firsthand.IncompleteError, match=r"gone\.mp4.*cut\.mp4"):
        firsthand.index([tmp_path / "gone.mp4", cut, clip("a.mp4", 0, 1)], tmp_path / "m", detector=detector)
    assert [recording.complete for recording in firsthand.open(tmp_path / "m").recordings()] == [False, True]


def test_no_memory_is_left_when_nothing_could_be_read(tmp_path):
    with pytest.raises(firsthand.InputError, match="No such file"):
        firsthand.index(tmp_path / "gone.mp4", tmp_path / "m.firsthand")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("size", [(64, 48), (16, 400), (1000, 2)])
def test_a_video_without_hands_gives_an_empty_memory(detector, tmp_path, size):
    outcomes = []
    video = write_video(tmp_path / "a.mp4", greys(15, size))
    memory = firsthand.index(video, tmp_path / "m", detector=detector, report=outcomes.append)
    assert "no hands" in outcomes[0].message
    assert memory.recordings()[0].complete
    found = dict(vars(findings(memory)))
    assert [absence.hand for absence in found.pop("out_of_view")] == ["left", "right"]
    assert not any(found.values())


def test_one_memory_is_made_one_way(own_memory, clip, detector, monkeypatch):
    video = clip("a.mp4", 0, 1)
    before = own_memory.path.read_bytes()
    for change, cause in (
        ({"settings": firsthand.PAPER}, "other settings"),
        ({"sample_hz": 2}, "sample rate"),
    ):
        with pytest.raises(firsthand.MemoryFileError, match=cause):
            firsthand.index(video, own_memory.path, detector=detector, **change)
    monkeypatch.setattr(detector, "features_id", "other")
    with pytest.raises(firsthand.MemoryFileError, match="other heads"):
        firsthand.index(video, own_memory.path, detector=detector)
    assert own_memory.path.read_bytes() == before


def test_rebuild_applies_settings_and_comes_back_to_the_same_holds(own_memory):
    def holds():
        return [(hold.start_s, hold.end_s, hold.hand, hold.boxes) for hold in own_memory.interactions()]

    before = holds()
    own_memory.rebuild(firsthand.Settings(object_score=1))
    assert own_memory.settings().object_score == 1
    assert holds() != before
    own_memory.rebuild(firsthand.Settings())
    assert holds() == before


def test_the_file_holds_observations_and_a_picture_of_everything(scene_memory):
    with reading(scene_memory.path) as reader:
        assert 2 < len(list(reader.observations(1))) / scene_memory.summary().duration_s < 4
    pictures = [scene_memory.object_picture(thing.id) for thing in scene_memory.objects()]
    pictures += [scene_memory.place_picture(place.id) for place in scene_memory.places()]
    assert len(set(pictures)) == len(pictures) > 0
    assert all(min(Image.open(io.BytesIO(jpeg)).size) > 30 for jpeg in pictures)
    assert scene_memory.object_picture(99) is None
