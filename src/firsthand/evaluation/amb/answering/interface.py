"""All that a method is given: the video, and questions whose objects and places are bare pictures."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL.Image import Image

from firsthand.api import Memory, index
from firsthand.base.observation import SAMPLE_HZ
from firsthand.base.progress import Progress
from firsthand.evaluation.amb.cache_keys import answering_state, digest, memory_name
from firsthand.evaluation.amb.questions.question import AmbQuestion
from firsthand.fold.settings import PAPER
from firsthand.video.frame import Frame
from firsthand.video.source import Source


@dataclass(frozen=True, eq=False)
class Thing:
    """An object or a place. The same crops are the same Thing throughout a video, so it can key a cache."""

    pictures: tuple[Image, ...]


@dataclass(frozen=True)
class BenchmarkVideo:
    """The video that a method is to answer questions about."""

    files: Sequence[Path]  # videos or frame folders, joined in this order
    fps: float | None  # of those that carry no times
    duration_s: float
    folder: Path  # for whatever a method wants to keep between runs
    large: bool = False
    progress: Callable[[Progress], None] | None = None

    def frames(self, rate_hz: float) -> Iterator[Frame]:
        """Yield `rate_hz` frames a second, each with its `time_s` and its `picture`."""
        return Source(self.files, self.fps).frames(rate_hz)

    def memory(self) -> Memory:
        """Return firsthand's memory of the video. Whatever is not yet in it is indexed now."""
        from firsthand.perception.detector import Detector

        path = self.folder / memory_name(self.large)
        return index(
            self.files,
            path,
            join=True,
            fps=self.fps,
            sample_hz=SAMPLE_HZ,  # with none left out, which the paper's thresholds need
            detector=lambda: Detector(large=self.large),
            progress=self.progress,
        )

    def paper_memory(self) -> Memory:
        """Return a memory of the same observations, rebuilt with the paper's thresholds."""
        source = self.memory().path
        path = self.folder / f"paper-{digest(answering_state(source))}.firsthand"
        if not path.exists():
            draft = path.with_suffix(".part")
            shutil.copyfile(source, draft)
            Memory(draft).rebuild(PAPER)
            draft.replace(path)
        return Memory(path)


# Gives a score for each of the five options. The highest is the answer, and the seed breaks ties.
Answerer = Callable[[AmbQuestion[Thing]], Sequence[float]]
# Called once for each video, before any of its questions.
Method = Callable[[BenchmarkVideo], Answerer]
