"""Each correction is made from the thread that indexes, so it fails unless the run has really let go of the file."""

from contextlib import closing

import pytest
from support import contents, write_video

import firsthand
from firsthand import MemoryFileError, Settings
from firsthand.perception.observer import observe


def correct(memory):
    memory.add(1, 2, 9.5, hand="right", name="my mug")
    memory.add(1, 8, 10, name="my desk")
    memory.add_action(1, 1, 3, "pour")


def test_a_run_that_is_corrected_ends_as_one_that_was_stopped_for_it(scene, detector, tmp_path, monkeypatch):
    video = write_video(tmp_path / "clip.mp4", [scene.shot(number).picture for number in range(13)], 1)
    options = {"detector": detector, "sample_hz": 1, "names": False}

    def index(name, after_first_chunk):
        def observe_and_call(*arguments):
            with closing(observe(*arguments)) as chunks:
                yield next(chunks)
                after_first_chunk()
                yield from chunks

        with monkeypatch.context() as patch:
            patch.setattr("firsthand.perception.observer.observe", observe_and_call)
            return firsthand.index(video, tmp_path / name, **options)

    def meanwhile():
        memory = firsthand.open(tmp_path / "running")
        assert not memory.recordings()[0].complete
        correct(memory)
        for second_run in (
            lambda: firsthand.index(video, memory.path, **options),
            lambda: memory.rebuild(Settings(hindsight=False)),
            lambda: memory.forget(1, 0, 1),
        ):
            with pytest.raises(MemoryFileError, match="another process is writing"):
                second_run()

    def stop():
        raise KeyboardInterrupt

    running = index("running", meanwhile)
    with pytest.raises(KeyboardInterrupt):
        index("stopped", stop)
    correct(firsthand.open(tmp_path / "stopped"))
    stopped = firsthand.index(video, tmp_path / "stopped", **options)
    assert "my mug" in [object.name for object in running.objects()]
    assert contents(running.path) == contents(stopped.path)


def test_a_live_recording_can_be_corrected_between_any_two_frames(scene, detector, tmp_path):
    with firsthand.Live(tmp_path / "m", detector=detector) as live:
        for number in range(4):
            live.push(scene.shot(3 + number / 4).picture, number / 4)
            memory = firsthand.open(tmp_path / "m")
            memory.set_tags(1, [f"frame={number}"])
        drawn = memory.add(1, 0.1, 0.9, hand="left", name="my mug")
        live.gap()
        memory.rename("my cup", object="my mug")
    assert [(hold.id, hold.start_s, hold.end_s) for hold in memory.interactions(hand="left")] == [(drawn, 0.1, 0.9)]
    assert "my cup" in [object.name for object in memory.objects()]
    assert memory.recordings()[0].complete
