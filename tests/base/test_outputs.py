import os
import sqlite3
import stat
from contextlib import closing

import pytest

from firsthand.base.errors import OutputError
from firsthand.base.outputs import save_file, save_files

VIDEO = b"\0\0\0\x18ftypmp42 and so on"


def test_an_unchanged_output_is_replaced_and_an_edited_one_is_not(tmp_path):
    path = tmp_path / "coding.eaf"
    save_file(path, b"first")
    save_file(path, b"second")
    assert path.read_bytes() == b"second"

    path.write_bytes(b"edited")
    with pytest.raises(OutputError, match="has changed since firsthand wrote it"):
        save_file(path, b"third")
    assert path.read_bytes() == b"edited"

    save_file(path, b"third", overwrite=True)
    assert path.read_bytes() == b"third"
    assert list(tmp_path.iterdir()) == [path]


def test_someone_elses_file_needs_overwrite(tmp_path):
    path = tmp_path / "notes.csv"
    path.write_bytes(b"mine")
    with pytest.raises(OutputError, match="--overwrite"):
        save_file(path, b"export")
    assert path.read_bytes() == b"mine"


def test_an_input_a_video_and_a_memory_are_never_replaced(tmp_path):
    labels = tmp_path / "labels.csv"
    save_file(labels, b"start,end")
    os.link(labels, tmp_path / "same.csv")
    (tmp_path / "frames").mkdir()
    (tmp_path / "frames" / "1.jpg").write_bytes(b"frame")
    (tmp_path / "video.bin").write_bytes(VIDEO)
    with closing(sqlite3.connect(tmp_path / "memory")) as database:
        database.execute("CREATE TABLE meta (key)")

    causes = {"labels.csv": "input", "same.csv": "input", "frames/1.jpg": "input", "video.bin": "video"}
    for name, cause in (causes | {"memory": "memory"}).items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(OutputError, match=f"this is an? {cause}"):
            save_file(tmp_path / name, b"model", overwrite=True, inputs=[labels, tmp_path / "frames"])
        assert (tmp_path / name).read_bytes() == before


def test_an_exported_video_gives_way_only_to_another(tmp_path):
    path = tmp_path / "boxes.mp4"
    save_files({path: lambda draft: draft.write_bytes(VIDEO)}, writes_video=True)
    with pytest.raises(OutputError, match="this is a video"):
        save_file(path, b"model")
    save_files({path: lambda draft: draft.write_bytes(VIDEO + b"!")}, writes_video=True)
    assert path.read_bytes() == VIDEO + b"!"


def test_work_saved_during_a_long_export_is_kept(tmp_path):
    path = tmp_path / "coding.eaf"
    save_file(path, b"first")
    with pytest.raises(OutputError, match="has changed"):
        save_files({path: lambda draft: path.write_bytes(b"saved meanwhile")})
    assert path.read_bytes() == b"saved meanwhile"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o400])
def test_a_replaced_file_keeps_its_permissions_and_its_draft_is_no_more_open(tmp_path, mode):
    path = tmp_path / "private.csv"
    save_file(path, b"first")
    path.chmod(mode)
    draft_modes = []
    save_files({path: lambda draft: draft_modes.append(draft.stat().st_mode)})
    assert stat.S_IMODE(path.stat().st_mode) == mode
    assert draft_modes[0] & 0o077 & ~mode == 0


def test_without_a_state_folder_a_file_is_saved_and_then_counts_as_the_users(tmp_path, monkeypatch):
    (tmp_path / "state").write_bytes(b"not a folder")
    monkeypatch.setenv("FIRSTHAND_STATE", str(tmp_path / "state"))
    save_file(tmp_path / "out.csv", b"first")
    with pytest.raises(OutputError, match="the file exists"):
        save_file(tmp_path / "out.csv", b"second")


def test_a_memorys_journal_is_part_of_the_memory(tmp_path):
    with closing(sqlite3.connect(tmp_path / "memory")) as database:
        database.execute("CREATE TABLE meta (key)")
    with pytest.raises(OutputError, match="this is a memory"):
        save_file(tmp_path / "memory-wal", b"export", overwrite=True)
    save_file(tmp_path / "lab-journal", b"export")


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_a_loop_of_links_is_explained(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    with pytest.raises(OutputError, match="loop"):
        save_file(tmp_path / "loop", b"export")
