"""Indexing inputs into a memory file, and folding its observations again."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from firsthand.corrections.log import lifted
from firsthand.errors import InputError, MemoryFileError, SettingError
from firsthand.indexing.indexer import Indexer
from firsthand.indexing.report import Outcome, Progress
from firsthand.memory.fold import Fold
from firsthand.memory.settings import Settings
from firsthand.perception.given import GivenDetections
from firsthand.store.filing import Filing
from firsthand.store.writer import Writer, writing
from firsthand.video.source import Source

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector

SAMPLE_HZ = 4.0
SAMPLE_HZ_RANGE = (1.0, 60.0)


def index_inputs(
    recordings: Sequence[Sequence[Path]],
    path: Path,
    *,
    fps: float | None,
    tags: Sequence[str],
    sample_hz: float | None,
    settings: Settings | None,
    load_detector: Callable[[], "Detector"],
    detections: Callable[[Source], GivenDetections] | None,
    progress: Callable[[Progress], None],
) -> Generator[Outcome]:
    """Add each recording (a list of files) to the memory. A bad input does not stop the others."""
    with writing(path, create=True) as writer:
        agree_on(writer, path, sample_hz, settings)
        indexer = Indexer(writer, cache(lambda: agree_on_models(writer, path, load_detector())), progress)
        for files in recordings:
            try:
                source = Source(files, fps)
                yield indexer.add(source, detections(source) if detections else None, tags)
            except InputError as error:
                yield Outcome(tuple(map(str, files)), "failed", str(error))


def create_memory(path: Path) -> None:
    """An empty memory, for readers to wait on. One that exists is left as it is."""
    with writing(path, create=True) as writer:
        writer.commit()


def agree_on(writer: Writer, path: Path, sample_hz: float | None, settings: Settings | None) -> None:
    if sample_hz is not None and not SAMPLE_HZ_RANGE[0] <= sample_hz <= SAMPLE_HZ_RANGE[1]:
        raise SettingError("the sample rate must be from {:g} to {:g} a second".format(*SAMPLE_HZ_RANGE))
    _keep_or_check(writer, path, "sample_hz", sample_hz, SAMPLE_HZ, "another sample rate")
    chosen = asdict(settings) if settings else None
    _keep_or_check(writer, path, "settings", chosen, asdict(Settings()), "other settings; `rebuild` changes them")


def agree_on_models(writer: Writer, path: Path, detector: "Detector") -> "Detector":
    cause = "other heads or another backbone, whose features do not compare; use a new memory"
    _keep_or_check(writer, path, "features", detector.features_id, None, cause)
    return detector


def _keep_or_check(writer: Writer, path: Path, key: str, wanted: object, default: object, cause: str) -> None:
    """One memory is made one way throughout."""
    stored = writer.meta(key)
    if stored is None:
        writer.set_meta(key, default if wanted is None else wanted)
    elif wanted is not None and wanted != stored:
        raise MemoryFileError(f"{path}: this memory was made with {cause}")


def rebuild_memory(path: Path, settings: Settings | None) -> None:
    """Replace all that the fold found, and make the corrections again, in one transaction."""
    with writing(path) as writer:
        settings = settings or writer.settings()
        writer.set_meta("settings", asdict(settings))
        with lifted(writer):
            writer.forget_findings()
            filing = Filing(writer)
            for recording in writer.recordings():
                fold = Fold(recording.id, settings, filing.knowledge)
                filing.add(fold.update(writer.observations(recording.id)) + fold.finish(recording.duration_s))
        writer.forget_unused_looks()
        writer.commit()
