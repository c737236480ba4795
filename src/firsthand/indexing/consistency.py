"""Keeping a memory made in one way throughout: with one sample rate, one set of settings and the same models."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from firsthand.base.errors import MemoryFileError, SettingError
from firsthand.base.observation import SAMPLE_HZ
from firsthand.fold.settings import Settings
from firsthand.store.writer import Writer

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector

LOWEST_SAMPLE_HZ = 1.0
HIGHEST_SAMPLE_HZ = 60.0


def store_or_check_settings(writer: Writer, path: Path, sample_hz: float | None, settings: Settings | None) -> bool:
    """Store the rate and the settings in a new memory, or raise MemoryFileError if it was made with others.

    Return whether samples may be left out, which is only where no rate is named, now or when the memory was made.
    """
    check_sample_rate(sample_hz)
    if writer.meta("sample_hz") is None:
        writer.set_meta("paced", may_leave_out_samples(sample_hz, settings or Settings()))
    _store_or_check(
        writer, path, "sample_hz", sample_hz, SAMPLE_HZ, "another sample rate; `rebuild --from-video` changes it"
    )
    chosen = asdict(settings) if settings else None
    _store_or_check(writer, path, "settings", chosen, asdict(Settings()), "other settings; `rebuild` changes them")
    return sample_hz is None and bool(writer.meta("paced"))


def check_sample_rate(sample_hz: float | None) -> None:
    if sample_hz is not None and not LOWEST_SAMPLE_HZ <= sample_hz <= HIGHEST_SAMPLE_HZ:
        raise SettingError(f"the sample rate must be from {LOWEST_SAMPLE_HZ:g} to {HIGHEST_SAMPLE_HZ:g} a second")


def may_leave_out_samples(sample_hz: float | None, settings: Settings) -> bool:
    """Return whether no rate is named, and a sample that stood for two would not start an interaction alone."""
    return sample_hz is None and settings.start_s > 2 / SAMPLE_HZ


def store_or_check_models(writer: Writer, path: Path, detector: "Detector") -> "Detector":
    """Return the detector, or raise MemoryFileError if the memory's features come from other models."""
    cause = (
        "other heads or another backbone, whose features do not compare; "
        "give the same models, or look at its videos again with `firsthand rebuild --from-video`"
    )
    _store_or_check(writer, path, "features", detector.features_id, None, cause)
    return detector


def _store_or_check(writer: Writer, path: Path, key: str, wanted: object, default: object, cause: str) -> None:
    stored = writer.meta(key)
    if stored is None:
        writer.set_meta(key, default if wanted is None else wanted)
        return
    if isinstance(default, dict):  # an older memory lacks the settings that were added since
        stored = default | stored
    if wanted is not None and wanted != stored:
        raise MemoryFileError(f"{path}: this memory was made with {cause}")
