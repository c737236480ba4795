"""The file that a training run will write."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from firsthand.base.outputs import check_folder_of, check_output, save_file
from firsthand.importers.coco import LABELS_FILE, LabelledFrame


def checked_saver(
    output: Path, overwrite: bool, labels: Sequence[Path], frames: Iterable[LabelledFrame], models: Sequence[Path]
) -> Callable[[bytes], None]:
    """Check before training that `output` may be written, and return the function that saves it afterwards."""
    inputs = [*labels, *(frame.path for frame in frames), *models]
    inputs += [path / LABELS_FILE for path in labels]
    check_output(output, overwrite=overwrite, inputs=inputs)
    check_folder_of(output)
    return partial(save_file, output, overwrite=overwrite, inputs=inputs)
