import json

import pytest

from firsthand.base.errors import InputError
from firsthand.evaluation.amb.questions.manifest import read_manifest

VIDEO = {"files": ["a.mp4"], "frame_rate": 30, "spans": [["left", 0, 2, "mug"]]}


def write_manifest(folder, video):
    (folder / "videos.json").write_text(json.dumps({"root": "footage", "videos": {"a": video}}), "utf-8")


def test_a_relative_root_lies_under_the_questions(tmp_path):
    write_manifest(tmp_path, VIDEO)
    assert read_manifest(tmp_path, None) == {"a": ([tmp_path / "footage/a.mp4"], 30, None, (("left", 0, 2, "mug"),))}


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"frame_rate": "fast"}, "frame_rate"), ({"spans": [["left", 0]]}, "spans"), ({"files": []}, "a has no files")],
)
def test_a_malformed_manifest_is_named(tmp_path, change, cause):
    write_manifest(tmp_path, VIDEO | change)
    with pytest.raises(InputError, match=rf"videos\.json: .*{cause}"):
        read_manifest(tmp_path, None)
