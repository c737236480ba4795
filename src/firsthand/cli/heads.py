"""The commands that train the perception heads."""

from functools import partial
from pathlib import Path

import click

from firsthand.cli.options import PATH, backbone_option, device_option, output_option, overwrite_option
from firsthand.cli.terminal import progress_bar, say

POSITIVE = click.IntRange(min=1)

labels_argument = click.argument("labels", metavar="LABELS...", nargs=-1, required=True, type=PATH)


@click.group()
def heads() -> None:
    """Train the detector of hands and held objects.

    Its heads are the small trained networks on top of DINOv2.
    """


@heads.command()
@labels_argument
@output_option("FILE", "The heads file to write, for use with --heads.")
@click.option("--from-scratch", is_flag=True, help="Start from nothing, not from the shipped heads.")
@click.option(
    "--steps", type=POSITIVE, help="The number of training steps. Default: 300 to fine-tune, 4500 from scratch."
)
@click.option(
    "--batch-size", type=POSITIVE, help="The number of images in a step. Default: 8 to fine-tune, 64 from scratch."
)
@click.option(
    "--seed", type=click.IntRange(0, 2**32), default=0, show_default=True, help="The seed of every random choice."
)
@overwrite_option
@backbone_option
@device_option()
def train(
    labels: tuple[Path, ...],
    output: Path,
    from_scratch: bool,
    steps: int | None,
    batch_size: int | None,
    seed: int,
    overwrite: bool,
    backbone: Path | None,
    device: str | None,
) -> None:
    """Train or fine-tune the heads.

    LABELS are files of labelled images in COCO's format, or folders with a labels.json.
    """
    from firsthand.heads.train import train_heads

    with progress_bar() as advance:
        train_heads(
            labels,
            output,
            from_scratch=from_scratch,
            steps=steps,
            batch_size=batch_size,
            seed=seed,
            overwrite=overwrite,
            backbone=backbone,
            device=device,
            progress=advance,
        )
    say(f"{output}: written. Use it with --heads.")


@heads.command()
@click.argument("references", type=PATH)
@click.argument("data", type=PATH)
@output_option("DIR", "The folder for the images and their labels.json.")
@overwrite_option
def extract(references: Path, data: Path, output: Path, overwrite: bool) -> None:
    """Make labelled images from boxes in footage.

    REFERENCES is a JSONL file that names frames of the footage under DATA, with their boxes. SAM 2.1 adds the masks,
    and the result is a folder in COCO's format.
    """
    from firsthand.heads.references import extract_frames

    with progress_bar() as advance:
        extract_frames(references, data, output, partial(advance, "masks"), overwrite=overwrite)


@heads.command()
@output_option("DIR", "The folder for the images and their labels.json.")
@click.option("--frames", type=POSITIVE, default=250, show_default=True, help="The number of frames to render.")
@overwrite_option
def render(output: Path, frames: int, overwrite: bool) -> None:
    """Make labelled images of the rendered scene.

    The result is a folder in COCO's format.
    """
    from firsthand.heads.rendered import render_frames

    render_frames(output, frames, overwrite=overwrite)


@heads.command()
@labels_argument
@output_option("FILE", "The safetensors file to write.")
@overwrite_option
def looks(labels: tuple[Path, ...], output: Path, overwrite: bool) -> None:
    """Fit the projection for the search by photo.

    It takes the place of a file that ships with firsthand, in the folder that the variable FIRSTHAND_WEIGHTS names.
    LABELS are as for `heads train`.
    """
    from firsthand.heads.photo_projection import fit_photo_projection

    with progress_bar() as advance:
        fit_photo_projection(labels, output, advance, overwrite=overwrite)


@heads.command()
@labels_argument
@output_option("FILE", "The safetensors file to write.")
@overwrite_option
def large(labels: tuple[Path, ...], output: Path, overwrite: bool) -> None:
    """Fit the projections for `index --large`.

    It takes the place of a file that ships with firsthand, in the folder that the variable FIRSTHAND_WEIGHTS names.
    LABELS are as for `heads train`.
    """
    from firsthand.heads.train import fit_large_projections

    with progress_bar() as advance:
        fit_large_projections(labels, output, advance, overwrite=overwrite)


@heads.command()
@labels_argument
@output_option("FILE", "The safetensors file to write.")
@overwrite_option
def ranges(labels: tuple[Path, ...], output: Path, overwrite: bool) -> None:
    """Measure the ranges for the integer backbone.

    It takes the place of a file that ships with firsthand, in the folder that the variable FIRSTHAND_WEIGHTS names.
    LABELS are as for `heads train`.
    """
    from firsthand.heads.ranges import fit_ranges

    with progress_bar() as advance:
        fit_ranges(labels, output, advance, overwrite=overwrite)
