"""The command that runs the detector on single images."""

import io
from collections.abc import Iterator
from itertools import count, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from firsthand.cli.options import PATH, LoadDetector, detector_options, json_option
from firsthand.cli.terminal import print_json, printable, say
from firsthand.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

    from firsthand.perception.decode import DetectedHand


@click.command()
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True, type=click.Path(readable=False))
@json_option
@click.option("--masks", is_flag=True, help="Add masks to the JSON, as COCO run lengths.")
@click.option("--draw", type=PATH, metavar="DIR", help="Save each image with its detections drawn, in DIR.")
@detector_options
def detect(images: tuple[str, ...], as_json: bool, masks: bool, draw: Path | None, load_detector: LoadDetector) -> None:
    """Find the wearer's hands, and what they hold, in images."""
    from firsthand.video.images import read_image

    def readable() -> Iterator[tuple[str, "Image"]]:
        for name in images:
            try:
                yield name, read_image(Path(name), full_size=masks or draw is not None)
            except InputError as error:
                say(f"Error: {error}")

    results = []
    named, pictures = tee(readable())
    for (name, picture), hands in zip(named, load_detector().detect(one for _, one in pictures), strict=True):
        results.append({"image": name, "hands": [_plain(hand, picture.size if masks else None) for hand in hands]})
        if draw:
            _save_drawn(picture, hands, draw, Path(name).stem)
        if not as_json:
            click.echo(f"{printable(name)}: {'; '.join(map(_in_words, hands)) or 'no hands'}")
    if as_json:
        print_json(results)
    if len(results) < len(images):
        raise SystemExit(1)


def _plain(hand: "DetectedHand", mask_size: tuple[int, int] | None) -> dict[str, Any]:
    from firsthand.formats.coco import run_lengths
    from firsthand.perception.drawing import pixel_mask

    def region(part: Any) -> dict[str, Any]:
        mask = {"mask": run_lengths(pixel_mask(part.mask, mask_size))} if mask_size else {}
        return {"score": part.score, "box": part.box, **mask}

    objects = [region(one) for one in hand.objects]
    return {"side": hand.side, **region(hand), "object_box": hand.object_box, "objects": objects}


def _in_words(hand: "DetectedHand") -> str:
    boxes = ("[{:.2f} {:.2f} {:.2f} {:.2f}]".format(*part.box) for part in hand.parts)
    return f"{hand.side} hand {next(boxes)} " + (f"holds {' and '.join(boxes)}" if hand.objects else "is free")


def _save_drawn(picture: "Image", hands: list["DetectedHand"], folder: Path, stem: str) -> None:
    from firsthand.base.outputs import make_folder, save_file
    from firsthand.perception.drawing import draw_hands

    make_folder(folder)
    # Images of different folders may share a name, and DIR may be where they lie.
    names = (folder / f"{stem}.detected{f'-{number}' if number > 1 else ''}.jpg" for number in count(1))
    jpeg = io.BytesIO()
    draw_hands(picture, hands).save(jpeg, "JPEG", quality=90)
    save_file(next(name for name in names if not name.exists()), jpeg.getvalue())
