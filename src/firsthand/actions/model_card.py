"""What a model knows apart from its weights: its settings, its classes and a few statistics of its training set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.data.dataset import Dataset
from firsthand.actions.settings import ActionSettings


@dataclass(frozen=True, eq=False)
class ModelCard:
    settings: ActionSettings
    classes: Sequence[str]
    verbs_and_nouns: Sequence[Sequence[int]]  # a pair for each class, or none
    activities: Sequence[str]
    widths: Mapping[str, int]  # of the modalities that are read
    fps: float
    typical_s: float  # the median length of an action
    trained_on: Sequence[str]
    split: int | None = None

    @classmethod
    def of(cls, data: Dataset, settings: ActionSettings) -> "ModelCard":
        activities = sorted({video.activity for video in data.videos if video.activity})
        return cls(
            settings,
            data.classes,
            [list(map(int, data.verbs_and_nouns[name])) for name in data.classes] if data.verbs_and_nouns else [],
            activities if settings.activity_loss and len(activities) > 1 else [],
            data.widths if settings.reads_features else {},
            float(data.videos[0].fps),
            data.typical_s,
            [video.name for video in data.videos],
            data.split,
        )

    @property
    def streams(self) -> list[tuple[str, ...]]:
        """The modalities that each network of a member reads."""
        if self.settings.fusion == "concatenate" or not self.widths:
            return [tuple(self.widths)]
        return [(modality,) for modality in self.widths]

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.classes)}

    @cached_property
    def parts(self) -> dict[str, np.ndarray]:
        """Each class's verb and each class's noun, where classes have them."""
        return dict(zip(("verb", "noun"), np.array(self.verbs_and_nouns, int).T, strict=False))

    @cached_property
    def memberships(self) -> dict[str, np.ndarray]:
        """The same as one-hot rows: [classes, verbs] and [classes, nouns]."""
        return {name: np.eye(one.max() + 1, dtype=np.float32)[one] for name, one in self.parts.items()}

    @cached_property
    def codes(self) -> Tensor:
        """[classes, width]: how a label is given as input. Verbs beside nouns are far fewer than their pairs."""
        return (
            torch.from_numpy(np.hstack(list(self.memberships.values()))) if self.parts else torch.eye(len(self.classes))
        )
