"""Training and scoring on every fold of a data set, beside the published figures."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from firsthand.actions.data.dataset import Dataset
from firsthand.actions.scoring.dense_cells import OBSERVED_PERCENT, PREDICTED_PERCENT, cell_name
from firsthand.actions.scoring.evaluation import cells_with_mean, evaluate
from firsthand.actions.training.train import train
from firsthand.base.outputs import check_output

CELLS = [cell_name(observed, predicted) for observed in OBSERVED_PERCENT for predicted in PREDICTED_PERCENT]


def _dense(*cells: float) -> dict[str, Any]:
    return cells_with_mean(dict(zip(CELLS, cells, strict=True)))


# Sener, Singhania and Yao's Tables 3, 4 and 6, by data set, task and input. Their features are I3D, but for dense
# anticipation on 50Salads, where they are Fisher vectors.
PUBLISHED: dict[tuple[str | None, str, str], dict[str, Any]] = {
    ("breakfast", "next", "labels"): {"accuracy": 64.7},
    ("breakfast", "next", "features"): {"accuracy": 40.1},
    ("breakfast", "next", "both"): {"accuracy": 63.1},
    ("breakfast", "next", "segmentation"): {"accuracy": 43.1},
    ("breakfast", "next", "segmentation+features"): {"accuracy": 47.0},
    ("50salads", "next", "labels"): {"accuracy": 63.8},
    ("50salads", "next", "features"): {"accuracy": 40.7},
    ("breakfast", "dense", "labels"): _dense(65.5, 55.5, 46.8, 40.1, 67.4, 56.1, 47.4, 41.5),
    ("breakfast", "dense", "features"): _dense(24.2, 21.1, 20.0, 18.1, 30.4, 26.3, 23.8, 21.2),
    ("breakfast", "dense", "segmentation"): _dense(37.4, 31.2, 30.0, 26.1, 39.5, 34.1, 31.0, 27.9),
    ("breakfast", "dense", "segmentation+features"): _dense(37.1, 31.8, 30.1, 27.1, 39.8, 34.2, 31.9, 27.8),
    ("50salads", "dense", "labels"): _dense(47.2, 34.6, 30.5, 19.1, 44.8, 32.7, 23.5, 15.3),
    ("50salads", "dense", "features"): _dense(25.5, 19.9, 18.2, 15.1, 30.6, 22.5, 19.1, 11.2),
    ("breakfast", "segment", "features"): {"f1_10": 59.2, "f1_25": 53.9, "f1_50": 39.5, "edit": 54.5, "accuracy": 64.5},
    ("breakfast", "recognise", "features"): {"accuracy": 75.9},
}


def benchmark(
    folds: Iterable[tuple[Dataset, Dataset]],
    task: str,
    name: str | None = None,
    models: Path | None = None,
    *,
    method: str = "default",
    overwrite: bool = False,
    inputs: Collection[Path] = (),
    **options: Any,
) -> dict[str, Any]:
    """Train on the first of each pair and score the second. `options` are those of `train`.

    Return the `mean` and the `folds`, and what the paper `published` if `name` is breakfast or 50salads. With the
    folder `models`, each fold's model is kept there.
    """
    folds = list(folds)
    inputs = list(inputs)
    for training, test in folds:
        inputs += [*training.sources, *test.sources]
    outputs = fold_paths(models, task, method, len(folds)) if models else []
    for path in outputs:
        check_output(path, overwrite=overwrite, inputs=inputs)

    results = []
    published = None
    for (training, test), output in zip_longest(folds, outputs):
        began = time.monotonic()
        model = train(training, task, output, method=method, overwrite=overwrite, inputs=inputs, **options)
        training_s = time.monotonic() - began
        results.append({"training_s": training_s} | evaluate(model, test).figures)
        published = PUBLISHED.get((name, task, model.settings.input))
    return {"mean": _mean(results), "folds": results, "published": published}


def fold_paths(folder: Path, task: str, method: str, folds: int) -> list[Path]:
    """Return where each fold's model is kept."""
    return [folder / f"{task}-{method}-{number}.safetensors" for number in range(1, folds + 1)]


def _mean(folds: Sequence[Any]) -> Any:
    """Average the folds' figures, key by key. Names and flags are taken from the first fold."""
    first = folds[0]
    if isinstance(first, Mapping):
        return {key: _mean([fold[key] for fold in folds if key in fold]) for key in first}
    return first if isinstance(first, str | bool) else float(np.mean(folds))
