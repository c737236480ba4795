import pytest

from firsthand import Recording
from firsthand.query.short_names import short_names


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["/data/P1/a.mp4", "/data/P2/a.mp4", "/data/P2/b.mp4"], ["P1/a.mp4", "P2/a.mp4", "b.mp4"]),
        (["/data/P1/am/a.mp4", "/data/P2/am/a.mp4"], ["P1/am/a.mp4", "P2/am/a.mp4"]),
        (["/data/P1/x/y/a.mp4", "/data/P2/x/y/a.mp4"], ["a.mp4 #1", "a.mp4 #2"]),
        (["/home/ann/a.mp4", "/home/bob/a.mp4", "/data/a.mp4"], ["a.mp4 #1", "a.mp4 #2", "a.mp4 #3"]),
        ([r"C:\Users\ann\P1\a.mp4", r"C:\Users\ann\P2\A.mp4"], ["P1/a.mp4", "P2/A.mp4"]),
    ],
)
def test_namesakes_are_told_apart_without_their_paths(paths, names):
    recordings = [Recording(id, (path,), 1, True) for id, path in enumerate(paths, 1)]
    assert list(short_names(recordings).values()) == names
