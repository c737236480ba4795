"""Rebuilding a memory from its videos, with other models or another sample rate.

The videos are indexed into a scratch memory, which an interrupted run goes on with. The memory itself changes only at
the end, in one transaction.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from firsthand.base.errors import InputError
from firsthand.base.observation import SAMPLE_HZ
from firsthand.base.progress import Progress
from firsthand.base.records import Recording
from firsthand.corrections.evidence import renew_features
from firsthand.fold.settings import Settings
from firsthand.indexing.conflicts import detections_key
from firsthand.indexing.consistency import check_sample_rate, may_leave_out_samples
from firsthand.indexing.folding import fold_everything
from firsthand.indexing.indexer import Indexer
from firsthand.indexing.run import check_worker_count
from firsthand.indexing.schedule import IndexingJob
from firsthand.indexing.scratch import delete_scratch, prepare_scratch
from firsthand.indexing.workers import ProcessPool, WorkerPool
from firsthand.store.reader import reading
from firsthand.store.replacing import allow_large_transaction, replace_perceived
from firsthand.store.writer import Writer, writing
from firsthand.video.fingerprints import is_plain
from firsthand.video.frame import Orientation
from firsthand.video.source import Source

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector

MOST_NAMED = 20


def rebuild_from_video(
    path: Path,
    *,
    settings: Settings | None,
    sample_hz: float | None,
    load_detector: Callable[[], "Detector"],
    workers: int | None,
    progress: Callable[[Progress], None],
) -> bool:
    """Replace all that was observed, and fold it around users' work. Return whether the features are of a new kind."""
    check_sample_rate(sample_hz)
    check_worker_count(workers, on_one_machine=True)
    with writing(path) as writer:
        settings = settings or writer.settings()
        recordings = writer.recordings()
        sources = _open_all(writer, recordings)
        detector = load_detector()
        has_new_features = writer.meta("features") not in (None, detector.features_id)
        meta = {
            "features": detector.features_id,
            "sample_hz": sample_hz or writer.meta("sample_hz") or SAMPLE_HZ,
            "paced": bool(writer.meta("paced")) and may_leave_out_samples(sample_hz, settings),
        }
        scratch = prepare_scratch(path, meta)
        scratch_ids = _look_again(scratch, recordings, sources, detector, workers or 1, progress)
        _open_all(writer, recordings)  # a card that was pulled meanwhile would pass for a damaged file

        allow_large_transaction(writer)
        with reading(scratch) as seen_again:
            for recording, scratch_id in zip(recordings, scratch_ids, strict=True):
                replace_perceived(writer, recording.id, seen_again, scratch_id)
        for key, value in meta.items():
            writer.set_meta(key, value)
        renew_features(writer)
        fold_everything(writer, settings)
        writer.commit()
        delete_scratch(path)
    return has_new_features


def _open_all(writer: Writer, recordings: Sequence[Recording]) -> list[Source]:
    """Return each recording's video, or raise InputError with those that cannot be looked at again."""
    sources = []
    faults = []
    for recording in recordings:
        try:
            sources.append(_open(writer, recording))
        except InputError as error:
            faults.append(f"recording {recording.id}: {error}")
    if len(faults) > MOST_NAMED:
        faults[MOST_NAMED:] = [f"and {len(faults) - MOST_NAMED} more"]
    if faults:
        advice = "`firsthand index` notes where a moved video is now, and `firsthand forget` removes a recording"
        raise InputError(f"nothing was rebuilt: {'; '.join(faults)}. {advice}")
    return sources


def _open(writer: Writer, recording: Recording) -> Source:
    """Return a recording's video, read in the way in which it was indexed."""
    files = recording.parts
    if files[0].fingerprint.startswith("live:"):
        raise InputError(f"{recording.name} was recorded live, so there is no video")
    if writer.meta(detections_key(recording.id)):
        raise InputError(f"{recording.name} was made with another detector's boxes")

    paths = [Path(file.path) for file in files]
    plain = [Path(file.path) for file in files if is_plain(file.fingerprint)]
    source = Source(paths, files[0].fps, Orientation(files[0].rotate, files[0].mirror), plain=plain)
    for file, fingerprint in zip(files, source.fingerprints, strict=True):
        if fingerprint != file.fingerprint:
            raise InputError(f"{file.path} has changed since it was indexed")
    if not recording.complete:  # it stays so if a chapter was missing, which its files do not show
        progress = writer.recording_with(files[0].fingerprint)
        if progress and progress.finished:
            source.other_faults.append(f"{recording.name} was read only in part")
    return source


def _look_again(
    scratch: Path,
    recordings: Sequence[Recording],
    sources: Sequence[Source],
    detector: "Detector",
    workers: int,
    progress: Callable[[Progress], None],
) -> list[int]:
    """Index the sources into the scratch memory, as far as it lacks them, and return their ids there."""
    with writing(scratch) as writer, ExitStack() as stack:

        @cache
        def start_workers() -> WorkerPool:
            return stack.enter_context(closing(ProcessPool(workers)))

        is_paced = writer.meta("paced")
        forgotten = {recording.parts[0].fingerprint: recording.forgotten for recording in recordings}
        indexer = Indexer(
            writer, lambda: detector, start_workers if workers > 1 else None, is_paced, (), progress, forgotten
        )
        outcomes = indexer.add_all(IndexingJob(source.files, source) for source in sources)
        ids = []
        for recording, outcome in zip(recordings, outcomes, strict=True):
            if outcome.recording is None or (recording.complete and not outcome.ok):
                raise InputError(f"nothing was rebuilt: {outcome.message}")
            ids.append(outcome.recording)
        return ids
