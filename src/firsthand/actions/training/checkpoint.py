"""The file from which a broken-off training continues."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from torch import Tensor, nn

from firsthand.actions.aggregates.inputs import FeatureTables
from firsthand.actions.data.dataset import Segment, Video
from firsthand.actions.model_card import ModelCard
from firsthand.actions.tensor_file import encode_tensors, prefixed, read_tensors, under
from firsthand.actions.training.trainer import NetworkTrainer
from firsthand.base.code_digest import code_digest
from firsthand.base.errors import ModelError
from firsthand.base.outputs import save_cache

EVERY_S = 15.0


class Checkpoint:
    """It is named after the code, the settings and the data, so that only the same training continues from it."""

    def __init__(
        self,
        output: Path | None,
        card: ModelCard,
        videos: Sequence[Video],
        tables: FeatureTables,
        observed: Mapping[str, Sequence[Segment]],
    ) -> None:
        """`observed` are the predicted segments of each video, if the networks read such."""
        self._path = None
        self._written_at = time.monotonic()
        if output and (output.is_file() or not output.exists()):
            labels = [(video.group, video.activity, video.fps, video.frames, video.segments) for video in videos]
            features = [table.digest() for table in tables.values()]
            facts = ascii((code_digest("actions"), card, labels, features, observed))
            digest = hashlib.sha256(facts.encode()).hexdigest()[:12]
            self._path = output.with_name(f"{output.name}.{digest}.checkpoint")
        self._saved = read_tensors(self._path, "checkpoint")[1] if self._path and self._path.exists() else {}

    def finished(self, number: int) -> dict[str, Tensor]:
        """The weights of a network that was done, or nothing."""
        return under(f"networks.{number}", self._saved)

    def unfinished(self, number: int) -> dict[str, Tensor]:
        return under(f"fit.{number}", self._saved)

    def keep(self, finished: Sequence[nn.Module], fit: NetworkTrainer) -> None:
        if self._path and time.monotonic() - self._written_at >= EVERY_S:
            tensors = prefixed("networks", nn.ModuleList(finished).state_dict())
            tensors |= prefixed(f"fit.{len(finished)}", fit.state())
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
