"""Saved answers are used again only while all that they depend on is the same."""

import pytest

from firsthand.evaluation.amb import cache_keys, methods
from firsthand.evaluation.amb.run import evaluate_amb


@pytest.fixture
def watched(monkeypatch):
    """The videos that the method `counted` was given."""
    videos = []
    monkeypatch.setitem(methods.METHODS, "counted", lambda video: videos.append(video) or (lambda _: [0] * 5))
    return videos


def test_a_users_method_is_always_asked_again(generated, tmp_path, monkeypatch, watched):
    monkeypatch.setattr(methods, "mine", methods.METHODS["counted"], raising=False)
    for _ in range(2):
        evaluate_amb(generated, f"{methods.__name__}:mine", work=tmp_path / "work")
    assert len(watched) == 2


@pytest.mark.parametrize("changed", ["code", "weights", "memory", "answers"])
def test_a_change_makes_our_method_answer_again(generated, tmp_path, monkeypatch, watched, changed):
    for _ in range(2):
        evaluate_amb(generated, "counted", work=tmp_path / "work")
    (video,) = watched
    (answers,) = video.folder.glob("answers-*")
    memory_name = cache_keys.memory_name(large=False)

    if changed == "code":
        monkeypatch.setattr(cache_keys, "code_digest", lambda *_: "other")
    elif changed == "weights":
        (tmp_path / "heads.safetensors").write_bytes(b"other")
        monkeypatch.setenv("FIRSTHAND_WEIGHTS", str(tmp_path))
    elif changed == "memory":
        (video.folder / memory_name).write_bytes(b"corrected")
    else:
        answers.write_bytes(b"someone's notes")
    before = answers.read_bytes()

    evaluate_amb(generated, "counted", work=tmp_path / "work")
    assert len(watched) == 2
    assert answers.read_bytes() == before
    assert (cache_keys.memory_name(large=False) != memory_name) == (changed in ("code", "weights"))
