"""What the viewer shows: a memory, and the work that is going on in it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from firsthand.api import Memory, index
from firsthand.base.errors import FirsthandError, SettingError
from firsthand.base.file_kinds import is_database
from firsthand.base.progress import Progress
from firsthand.indexing.outcome import Outcome
from firsthand.query.search.matching import load_search_models


class ViewerClosedError(FirsthandError):
    """Raised into long work when the viewer closes."""


class Session:
    """Opens the memory at `path`. If `path` is a video, it makes a memory at `output`, and `start` indexes into it."""

    def __init__(self, path: Path, output: Path | None, fps: float | None) -> None:
        self.tasks: dict[str, tuple[float, float]] = {}  # the label of each running task, with its done and total
        self.fault: str | None = None  # why indexing failed
        self.focus: int | None = None  # the recording of the video that was given
        self._closing = threading.Event()
        self._indexer: threading.Thread | None = None
        self._loader = threading.Thread(target=self._load_searches)
        if _is_memory(path):
            if output or fps:
                raise SettingError(f"{path} is a memory already; -o and --fps are for a video")
            self.memory = Memory(path)
        else:
            self.memory = _memory_for_video(path, output, fps)
            self._indexer = threading.Thread(target=self._index, args=(path, fps))

    @property
    def is_indexing(self) -> bool:
        return self._indexer is not None and self._indexer.is_alive()

    def start(self) -> None:
        """Begin to index the video, if one was given, and to load what the searches need."""
        if self._indexer:
            self._indexer.start()
        else:
            self._loader.start()

    def close(self) -> None:
        """Stop each task at its next report of progress, and wait until indexing has stopped."""
        self._closing.set()
        if self._indexer and self.is_indexing:
            self._indexer.join()
        if self._loader.is_alive():
            self._loader.join()

    @contextmanager
    def task(self, label: str) -> Iterator[Callable[[float, float], None]]:
        """Show a task in the page while the `with` block runs. Yields `advance(done, total)`."""

        def advance(done: float, total: float) -> None:
            if self._closing.is_set():
                raise ViewerClosedError("the viewer is closing")
            self.tasks[label] = done, total

        try:
            advance(0, 0)
            yield advance
        finally:
            self.tasks.pop(label, None)

    def _load_searches(self) -> None:
        with suppress(FirsthandError):  # a search will say it, if one is made
            load_search_models(self.memory.path)

    def _index(self, video: Path, fps: float | None) -> None:
        def note_recording(outcome: Outcome) -> None:
            self.focus = outcome.recording or self.focus

        with suppress(ViewerClosedError), self.task("Indexing") as advance:

            def show_progress(progress: Progress) -> None:
                advance(round(progress.done_s), round(progress.total_s))

            try:
                path = self.memory.path
                index(video, path, fps=fps, progress=show_progress, naming_progress=advance, report=note_recording)
            except FirsthandError as error:
                self.fault = str(error)


def _is_memory(path: Path) -> bool:
    with suppress(OSError):
        if is_database(path):
            return True
    return path.suffix == ".firsthand"


def _memory_for_video(video: Path, output: Path | None, fps: float | None) -> Memory:
    """Return the memory to index the video into, which is made if it is missing."""
    from firsthand.indexing.run import create_memory
    from firsthand.video.discovery.recordings import find_recordings
    from firsthand.video.source import Source

    first_recording = find_recordings([video], has_fps=fps is not None).recordings[0]
    Source(first_recording.paths[:1], fps)  # refuses a bad video before anything is made
    output = output or Path(f"{video.resolve().stem}.firsthand")
    create_memory(output)
    return Memory(output)
