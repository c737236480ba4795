"""The file from which a broken-off training continues."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from torch import Tensor, nn

from firsthand.actions.data.dataset import Segment, Video
from firsthand.actions.data.feature_table import FeatureTables
from firsthand.actions.model_card import ModelCard
from firsthand.actions.tensor_file import add_prefix, encode_tensors, read_tensors, strip_prefix
from firsthand.actions.training.trainer import NetworkTrainer
from firsthand.base.code_digest import code_digest
from firsthand.base.errors import ModelError
from firsthand.base.outputs import save_cache

EVERY_S = 15.0


class TrainingCheckpoint:
    """The finished networks of a model, and the state of the one in training, in a file beside `output`.

    The file is named after the code, the settings and the data, so that only the same training continues from it.
    `predicted_segments` are those of each video, if the networks read such.
    """

    def __init__(
        self,
        output: Path | None,
        card: ModelCard,
        videos: Sequence[Video],
        tables: FeatureTables,
        predicted_segments: Mapping[str, Sequence[Segment]],
    ) -> None:
        self._path: Path | None = None
        self._saved: dict[str, Tensor] = {}
        self._written_at = time.monotonic()
        if output and (output.is_file() or not output.exists()):
            labels = [(video.group, video.activity, video.fps, video.frames, video.segments) for video in videos]
            features = [table.digest() for table in tables.values()]
            facts = ascii((code_digest("actions"), card, labels, features, predicted_segments))
            digest = hashlib.sha256(facts.encode()).hexdigest()[:12]
            self._path = output.with_name(f"{output.name}.{digest}.checkpoint")
            if self._path.exists():
                _, self._saved = read_tensors(self._path, "checkpoint")

    def finished_weights(self, number: int) -> dict[str, Tensor]:
        """Return the weights of a network that was finished, or nothing."""
        return strip_prefix(f"networks.{number}", self._saved)

    def trainer_state(self, number: int) -> dict[str, Tensor]:
        """Return the state in which a network's training was broken off, or nothing."""
        return strip_prefix(f"fit.{number}", self._saved)

    def save_if_due(self, finished: Sequence[nn.Module], trainer: NetworkTrainer) -> None:
        if self._path and time.monotonic() - self._written_at >= EVERY_S:
            tensors = add_prefix("networks", nn.ModuleList(finished).state_dict())
            tensors |= add_prefix(f"fit.{len(finished)}", trainer.state())
            if not _is_foreign(self._path):
                save_cache(self._path, encode_tensors("checkpoint", None, tensors))
            self._written_at = time.monotonic()

    def remove(self) -> None:
        if self._path and not _is_foreign(self._path):
            self._path.unlink(missing_ok=True)


def _is_foreign(path: Path) -> bool:
    """Return whether something other than a checkpoint lies at `path`."""
    try:
        read_tensors(path, "checkpoint")
    except ModelError:
        return path.exists()
    return False
