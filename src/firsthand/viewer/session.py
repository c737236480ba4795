"""What the viewer shows: a memory, and the work that is going on in it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from firsthand.api import Memory, index
from firsthand.base.errors import FirsthandError, SettingError
from firsthand.base.file_kinds import SQLITE_HEADER
from firsthand.base.progress import Progress
from firsthand.indexing.outcome import Outcome
from firsthand.query.search.views import CountCallback


class Stopped(FirsthandError):
    """Raised into long work when the viewer closes."""


class Session:
    def __init__(self, path: Path, output: Path | None, fps: float | None) -> None:
        self.tasks: dict[str, tuple[float, float]] = {}  # what is being done, and how far it is
        self.fault: str | None = None
        self.focus: int | None = None  # the recording of the video that was given
        self._closing, self._indexer = threading.Event(), None
        if _is_memory(path):
            if output or fps:
                raise SettingError(f"{path} is a memory already; -o and --fps are for a video")
            self.memory = Memory(path)
            return
        from firsthand.indexing.run import create_memory
        from firsthand.video.discovery.recordings import find_recordings
        from firsthand.video.source import Source

        first = find_recordings([path], has_fps=fps is not None).recordings[0]
        # A bad video is refused before anything is made.
        Source(first.paths[:1], fps)
        create_memory(output := output or Path(f"{path.resolve().stem}.firsthand"))
        self.memory = Memory(output)
        self._indexer = threading.Thread(target=self._index, args=(path, fps))

    @property
    def is_indexing(self) -> bool:
        return bool(self._indexer and self._indexer.is_alive())

    def start(self) -> None:
        if self._indexer:
            self._indexer.start()

    def close(self) -> None:
        self._closing.set()
        if self._indexer and self.is_indexing:
            self._indexer.join()

    @contextmanager
    def task(self, label: str) -> Iterator[CountCallback]:
        def advance(done: float, total: float) -> None:
            if self._closing.is_set():
                raise Stopped("the viewer is closing")
            self.tasks[label] = done, total

        try:
            advance(0, 0)
            yield advance
        finally:
            self.tasks.pop(label, None)

    def _index(self, video: Path, fps: float | None) -> None:
        def report(outcome: Outcome) -> None:
            self.focus = outcome.recording

        with suppress(Stopped), self.task("Indexing") as advance:

            def progress(now: Progress) -> None:
                advance(round(now.done_s), round(now.total_s))

            try:
                index(video, self.memory.path, fps=fps, progress=progress, report=report)
            except FirsthandError as error:
                self.fault = str(error)


def _is_memory(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        if file.read(len(SQLITE_HEADER)) == SQLITE_HEADER:
            return True
    return path.suffix == ".firsthand"
