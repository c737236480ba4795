"""What a model knows apart from its weights: its settings, its classes and a few facts about its training set."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.data.dataset import Dataset, Segment, number_names
from firsthand.actions.settings import ActionSettings


@dataclass(frozen=True, eq=False)
class ModelCard:
    """The description of a model. Its fields are saved as JSON in the model's file."""

    settings: ActionSettings
    classes: Sequence[str]
    verbs_and_nouns: Sequence[Sequence[int]]  # a pair for each class, or none
    activities: Sequence[str]
    widths: Mapping[str, int]  # of the modalities that are read
    fps: float
    typical_s: float  # the median length of an action
    trained_on: Sequence[str]  # the names of the videos
    split: int | None = None

    @classmethod
    def of(cls, data: Dataset, settings: ActionSettings) -> "ModelCard":
        """Describe the model that `settings` would train on `data`."""
        activities = sorted({video.activity for video in data.videos if video.activity})
        pairs = [data.verbs_and_nouns[name] for name in data.classes] if data.verbs_and_nouns else []
        return cls(
            settings=settings,
            classes=data.classes,
            verbs_and_nouns=[[int(verb), int(noun)] for verb, noun in pairs],
            activities=activities if settings.activity_loss and len(activities) > 1 else [],
            widths=data.widths if settings.reads_features else {},
            fps=float(data.videos[0].fps),
            typical_s=data.typical_s,
            trained_on=[video.name for video in data.videos],
            split=data.split,
        )

    @property
    def streams(self) -> list[tuple[str, ...]]:
        """The modalities that each network of a member reads."""
        if self.settings.fusion == "concatenate" or not self.widths:
            return [tuple(self.widths)]
        return [(modality,) for modality in self.widths]

    @cached_property
    def number_of_class(self) -> dict[str, int]:
        return number_names(self.classes)

    def class_numbers(self, segments: Iterable[Segment]) -> list[int]:
        return [self.number_of_class[str(segment.label)] for segment in segments]

    @cached_property
    def parts(self) -> dict[str, np.ndarray]:
        """Each class's "verb" and each class's "noun", where classes have them."""
        if not self.verbs_and_nouns:
            return {}
        verbs, nouns = np.array(self.verbs_and_nouns, int).T
        return {"verb": verbs, "noun": nouns}

    @property
    def part_sizes(self) -> dict[str, int]:
        """The number of verbs and the number of nouns."""
        return {part: int(numbers.max()) + 1 for part, numbers in self.parts.items()}

    @cached_property
    def memberships(self) -> dict[str, np.ndarray]:
        """The parts as one-hot rows: [classes, verbs] and [classes, nouns]."""
        return {part: np.eye(size, dtype=np.float32)[self.parts[part]] for part, size in self.part_sizes.items()}

    @cached_property
    def label_codes(self) -> Tensor:
        """[classes, width]: how a label is given as input. Verbs beside nouns are far fewer than their pairs."""
        if self.parts:
            return torch.from_numpy(np.hstack(list(self.memberships.values())))
        return torch.eye(len(self.classes))
