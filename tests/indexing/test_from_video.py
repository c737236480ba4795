import copy
import os
import shutil
import sqlite3

import pytest
from support import contents, kitchen, memory_of, write_video

import firsthand
from firsthand.base.records import RecordedFile
from firsthand.indexing import from_video
from firsthand.indexing.folding import RecordingFold
from firsthand.indexing.scratch import scratch_path
from firsthand.store.writer import writing


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, scene, detector):
    folder = tmp_path_factory.mktemp("again")
    video = write_video(folder / "clip.mp4", [scene.shot(number).picture for number in range(13)], 1)
    return firsthand.index(video, folder / "m", detector=detector, sample_hz=1, tags=["day=1"])


@pytest.fixture
def memory(indexed, tmp_path):
    return firsthand.open(shutil.copy(indexed.path, tmp_path))


def interrupt(*_):
    raise KeyboardInterrupt


def test_interruptions_change_nothing_and_the_same_call_goes_on(memory, detector, monkeypatch):
    before = contents(memory.path)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RecordingFold, "finish", interrupt)
        memory.rebuild(from_video=True, detector=detector)
    assert contents(memory.path) == before
    assert os.name == "nt" or not scratch_path(memory.path).stat().st_mode & 0o077

    def fail(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(from_video, "fold_everything", fail)
        steps = []
        with pytest.raises(firsthand.MemoryFileError, match="full"):
            memory.rebuild(from_video=True, detector=detector, progress=steps.append)
    assert steps[0].done_s >= 10
    assert contents(memory.path) == before

    memory.rebuild(from_video=True, detector=detector, progress=interrupt)
    assert contents(memory.path) == before
    assert [path.name for path in memory.path.parent.iterdir()] == ["m"]


def test_users_work_survives_features_of_another_size(memory, detector, caplog):
    hold = memory.interactions()[0]
    visit = memory.visits()[0]
    memory.set_start(1, "2024-05-01 09:00")
    memory.rename("mine", object=hold.object)
    memory.adjust(interaction=hold.id, end_s=hold.end_s - 0.5)
    memory.delete(visit=visit.id)
    corrected = memory.interactions()[0]
    recordings = [recording.plain() for recording in memory.recordings()]

    other = copy.copy(detector)
    other.features_id = "other"
    other.projections = type(
        "Doubled",
        (),
        {
            "objects": staticmethod(lambda description: detector.projections.objects(description).repeat(2) / 2**0.5),
            "places": staticmethod(lambda description: detector.projections.places(description).repeat(2) / 2**0.5),
        },
    )
    with pytest.raises(firsthand.MemoryFileError, match="rebuild --from-video"):
        firsthand.index(memory.recordings()[0].files[0], memory.path, detector=other)
    memory.rebuild(from_video=True, detector=other, sample_hz=2)
    assert "action model" in caplog.text
    assert [recording.plain() for recording in memory.recordings()] == recordings
    assert memory.interactions(object=hold.object)[0] == corrected
    assert visit.id not in [found.id for found in memory.visits()]

    memory.undo()
    memory.undo()
    assert visit in memory.visits()
    assert hold in memory.interactions()
    assert memory.ask("when", object="mine").results
    with writing(memory.path) as writer:
        size = len(next(writer.observations(1)).scene)
        query = "SELECT length(feature) FROM interactions UNION SELECT length(feature) FROM visits"
        assert writer.execute(query).fetchall() == [(size,)]


def test_all_that_cannot_be_looked_at_is_named_before_any_work(run, indexed, tmp_path):
    memory = memory_of(tmp_path / "m", *[kitchen()] * 4)
    with writing(memory.path) as writer:
        writer.set_files(2, [RecordedFile("camera", "live:1:", 0, 30)])
        writer.set_meta("detections_3", True)
        writer.set_files(4, [RecordedFile(indexed.recordings()[0].files[0], "00" * 16, 0, 30)])
        writer.commit()
    refused = run("rebuild", memory.path, "--from-video")
    assert refused.exit_code
    for cause in ("video1.mp4", "camera was recorded live", "another detector's boxes", "clip.mp4 has changed"):
        assert cause in refused.output
    assert not scratch_path(memory.path).exists()
    assert "--from-video" in run("rebuild", memory.path, "--large").output


def test_forgetting_a_recording_deletes_the_work_of_an_interrupted_rebuild(run, memory, detector):
    with pytest.raises(KeyboardInterrupt):
        memory.rebuild(from_video=True, detector=detector, progress=interrupt)
    assert scratch_path(memory.path).exists()
    run("forget", memory.path, 1, "--yes")
    assert not scratch_path(memory.path).exists()


def test_a_users_own_file_is_not_taken_for_the_scratch_memory(memory, detector):
    own = shutil.copy(memory.path, scratch_path(memory.path))
    with pytest.raises(firsthand.MemoryFileError, match="move the file away"):
        memory.rebuild(from_video=True, detector=detector)
    assert contents(own) == contents(memory.path)


def test_a_forgotten_time_is_kept_out_of_the_memory_and_of_the_scratch_memory(memory, detector, monkeypatch):
    memory.forget(1, 2.5, 11)
    before = contents(memory.path)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(from_video, "fold_everything", interrupt)
        memory.rebuild(from_video=True, detector=detector)
    scratch = contents(scratch_path(memory.path))
    memory.rebuild(from_video=True, detector=detector)
    for table in ("observations", "thumbnails", "gaps"):
        assert contents(memory.path)[table] == scratch[table] == before[table]
    assert not [row for row in before["thumbnails"] if 2.5 <= row[1] < 11]
