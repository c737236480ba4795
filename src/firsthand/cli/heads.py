"""The commands that train the perception heads."""

from collections.abc import Callable
from pathlib import Path

import click

from firsthand.cli.options import PATH, backbone_option, device_option, overwrite_option
from firsthand.cli.terminal import progress_bar, say

POSITIVE = click.IntRange(min=1)
Fit = Callable[..., None]  # takes labels, output, progress and `overwrite`


@click.group()
def heads() -> None:
    """Train the heads that find hands and held objects."""


@heads.command()
@click.argument("labels", metavar="LABELS...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", required=True, type=PATH, metavar="FILE", help="The heads file to write.")
@click.option("--from-scratch", is_flag=True, help="Start from nothing, not from the shipped heads.")
@click.option("--steps", type=POSITIVE, help="Default: 300 to fine-tune, 4500 from scratch.")
@click.option("--batch-size", type=POSITIVE, help="Default: 8 to fine-tune, 64 from scratch.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0)
@overwrite_option
@backbone_option
@device_option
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

    LABELS are COCO files, or folders with a labels.json.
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
@click.option("-o", "--output", required=True, type=PATH, metavar="DIR")
@overwrite_option
def extract(references: Path, data: Path, output: Path, overwrite: bool) -> None:
    """Make a COCO folder, with masks from SAM 2.1.

    REFERENCES point to the footage under DATA.
    """
    from firsthand.heads.references import extract_frames

    with progress_bar() as advance:
        extract_frames(references, data, output, lambda done, total: advance("masks", done, total), overwrite=overwrite)


@heads.command()
@click.option("-o", "--output", required=True, type=PATH, metavar="DIR")
@click.option("--frames", type=POSITIVE, default=250, show_default=True)
@overwrite_option
def render(output: Path, frames: int, overwrite: bool) -> None:
    """Make a COCO folder of frames of the rendered scene."""
    from firsthand.heads.rendered import render_frames

    render_frames(output, frames, overwrite=overwrite)


def _shipped(fitter: Callable[[], Fit]) -> click.Command:
    """A command that makes one of the smaller shipped files. `fitter` imports torch, so it is called late."""

    @heads.command(fitter.__name__, help=fitter.__doc__)
    @click.argument("labels", metavar="LABELS...", nargs=-1, required=True, type=PATH)
    @click.option("-o", "--output", required=True, type=PATH, metavar="FILE")
    @overwrite_option
    def command(labels: tuple[Path, ...], output: Path, overwrite: bool) -> None:
        with progress_bar() as advance:
            fitter()(labels, output, advance, overwrite=overwrite)

    return command


@_shipped
def looks() -> Fit:
    """Fit the projection that ships for the search by photo."""
    from firsthand.heads.photo_projection import fit_photo_projection

    return fit_photo_projection


@_shipped
def large() -> Fit:
    """Fit the feature projections that ship for `index --large`."""
    from firsthand.heads.train import fit_large_projections

    return fit_large_projections


@_shipped
def ranges() -> Fit:
    """Measure the ranges that ship for the integer backbone."""
    from firsthand.heads.ranges import fit_ranges

    return fit_ranges
