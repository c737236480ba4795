"""The stated limits. What is over one is refused in a line, by a process that has too little memory to read it."""

import os
import subprocess
import sys

import pytest
from PIL import Image

from firsthand import InputError
from firsthand.base.tables import files, table
from firsthand.base.tables.files import LARGEST_FILE, MOST_ROWS
from firsthand.video.images import read_image

CAP = 400 << 20
HEADER = "start_s,end_s,label\n"

caps_memory = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no resource limits")


def refusal(*arguments, cap=CAP):
    """Run a command with at most `cap` bytes of memory, and return its one line of error."""
    import resource

    result = subprocess.run(
        [sys.executable, "-m", "firsthand", *arguments],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},  # each thread's stack counts
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)),
    )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    return result.stderr


@caps_memory
@pytest.mark.parametrize(
    ("name", "piece", "times", "cause"),
    [
        ("a.csv", "", 10 * LARGEST_FILE, "at most 100 MB"),
        ("a.eaf", "", 10 * LARGEST_FILE, "at most 100 MB"),
        ("a.csv", "0,1,a\n", MOST_ROWS + 1, "500,001 rows are more than the limit of 500,000"),
        ("a.csv", "ab\r", 10_000_000, "rows are more than the limit"),
        ("a.csv", "ab,", 10_000_000, "a line of over 100,000 characters"),
        ("a.eaf", "<a/>", 8_000_000, "the limit of 500,000 annotations"),
    ],
)
def test_labels_over_a_limit(small_memory, tmp_path, name, piece, times, cause):
    file = tmp_path / name
    start = HEADER if name == "a.csv" else "<a>"
    file.write_text(start + piece * times, encoding="utf-8")
    if not piece:
        os.truncate(file, times)
    before = small_memory.path.read_bytes()
    assert cause in refusal("actions", "import", small_memory.path, file)
    assert small_memory.path.read_bytes() == before
    file.unlink()


def test_a_table_at_the_limits_is_read(small_memory, tmp_path, monkeypatch):
    file = tmp_path / "a.csv"
    file.write_bytes(b"start_s,end_s,label\r\n0,1,a\r\n1,2,b\r\n")
    for limit, value in {"MOST_ROWS": 2, "LARGEST_FILE": file.stat().st_size, "LONGEST_LINE": len(HEADER) - 1}.items():
        module = files if limit == "LARGEST_FILE" else table
        monkeypatch.setattr(module, limit, value - 1)
        with pytest.raises(InputError):
            small_memory.import_actions(file)
        monkeypatch.setattr(module, limit, value)
        assert small_memory.import_actions(file) == 2


@caps_memory
def test_a_video_over_the_limit(tmp_path):
    video = tmp_path / "a.y4m"
    video.write_bytes(b"YUV4MPEG2 W16000 H16000 F10:1 C420\nFRAME\n")
    os.truncate(video, 400_000_000)
    assert "over the limit of 8192x8192" in refusal("index", video, "-o", tmp_path / "m")
    assert not (tmp_path / "m").exists()


@caps_memory
def test_an_image_over_the_limit_alone_or_among_frames(small_memory, tmp_path):
    frames = tmp_path / "frames"
    frames.mkdir()
    image = frames / "1.png"
    Image.new("1", (13000, 13000)).save(image)
    for call in (
        ("ask", small_memory.path, "when", "--image", image),
        ("index", frames, "--fps", "4", "-o", tmp_path / "m"),
    ):
        assert "over the limit of 8192x8192" in refusal(*call)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "mode", "size"), [("a.png", "1", (8192, 8192)), ("a.jpg", "L", (12000, 9000))])
def test_an_image_at_the_limit_and_a_larger_photo_are_read(tmp_path, name, mode, size):
    Image.new(mode, size).save(tmp_path / name)
    assert read_image(tmp_path / name).width == 720
