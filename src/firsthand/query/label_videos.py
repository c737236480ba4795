"""A memory's videos, for the importers to put labels on."""

from collections.abc import Sequence

from firsthand.base.records import RecordedFile, Recording
from firsthand.importers.labels.videos import Videos


def label_videos(recordings: Sequence[Recording]) -> Videos:
    """Return the recordings as the label importers take them. A video is opened only to learn its frame rate."""
    return Videos(recordings, _frame_rate)


def _frame_rate(file: RecordedFile) -> float | None:
    from firsthand.query.footage import frame_rate  # loads the decoder, which only labels in frames need

    return frame_rate(file)
