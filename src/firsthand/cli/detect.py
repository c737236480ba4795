"""The command that runs the detector on single images."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from firsthand.base.errors import InputError
from firsthand.base.outputs import check_outputs, file_id, make_folder, save_file
from firsthand.cli.options import PATH, DetectorChoice, detector_options, json_option, overwrite_option
from firsthand.cli.terminal import print_json, printable, say

if TYPE_CHECKING:
    from PIL.Image import Image

    from firsthand.perception.head_outputs import DetectedHand


@click.command()
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True, type=click.Path(readable=False))
@json_option
@click.option("--masks", is_flag=True, help="Add the mask of each hand and object to the JSON, as COCO run lengths.")
@click.option(
    "--draw",
    type=PATH,
    metavar="DIR",
    help="Save each image with its detections drawn on it, as NAME.detected.jpg in DIR.",
)
@overwrite_option
@detector_options
def detect(
    images: tuple[str, ...],
    as_json: bool,
    masks: bool,
    draw: Path | None,
    overwrite: bool,
    detector_choice: DetectorChoice,
) -> None:
    """Find hands, and what they hold, in images.

    It lists the wearer's hands, with the same models as index. A box is x0 y0 x1 y1, in 0..1 of the picture. A hand's
    box covers the hand and the visible forearm.
    """
    from firsthand.video.images import read_image

    drawings = _drawing_paths(images, draw) if draw else {}
    check_outputs(drawings.values(), overwrite=overwrite)
    if draw:
        make_folder(draw)

    def readable_images() -> Iterator[tuple[str, "Image"]]:
        for name in images:
            try:
                yield name, read_image(Path(name), full_size=masks or draw is not None)
            except InputError as error:
                say(f"Error: {error}")

    results = []
    named_pictures, to_detect = tee(readable_images())
    detections = detector_choice.load().detect(picture for _, picture in to_detect)
    for (name, picture), hands in zip(named_pictures, detections, strict=True):
        mask_size = picture.size if masks else None
        results.append({"image": name, "hands": [_plain_hand(hand, mask_size) for hand in hands]})
        if draw:
            save_file(drawings[name], _drawn_jpeg(picture, hands), overwrite=overwrite)
        if not as_json:
            click.echo(f"{printable(name)}: {'; '.join(map(_in_words, hands)) or 'no hands'}")
    if as_json:
        print_json(results)
    if len(results) < len(images):
        raise SystemExit(1)


def _plain_hand(hand: "DetectedHand", mask_size: tuple[int, int] | None) -> dict[str, Any]:
    """Return a hand as plain data, with masks of (width, height) `mask_size` if that is given."""
    from firsthand.base.run_lengths import run_lengths
    from firsthand.perception.drawing import pixel_mask

    def region(part: Any) -> dict[str, Any]:
        mask = {"mask": run_lengths(pixel_mask(part.mask, mask_size))} if mask_size else {}
        return {"score": part.score, "box": part.box, **mask}

    objects = [region(held) for held in hand.objects]
    return {"side": hand.side, **region(hand), "object_box": hand.object_box, "objects": objects}


def _in_words(hand: "DetectedHand") -> str:
    hand_box, *object_boxes = ["[{:.2f} {:.2f} {:.2f} {:.2f}]".format(*part.box) for part in hand.parts]
    state = f"holds {' and '.join(object_boxes)}" if hand.objects else "is free"
    return f"{hand.side} hand {hand_box} {state}"


def _drawing_paths(images: Sequence[str], folder: Path) -> dict[str, Path]:
    """Return where each image's drawing goes: never onto another's, nor onto one of the images."""
    image_ids = {file_id(Path(name)) for name in images} - {None}
    last_numbers: Counter[str] = Counter()
    paths: dict[str, Path] = {}
    for name in images:
        stem = Path(name).stem
        while name not in paths:
            last_numbers[stem.casefold()] += 1
            number = last_numbers[stem.casefold()]
            path = folder / (f"{stem}.detected.jpg" if number == 1 else f"{stem}.detected-{number}.jpg")
            if file_id(path) not in image_ids:
                paths[name] = path
    return paths


def _drawn_jpeg(picture: "Image", hands: list["DetectedHand"]) -> bytes:
    from firsthand.perception.drawing import draw_hands

    jpeg = io.BytesIO()
    draw_hands(picture, hands).save(jpeg, "JPEG", quality=90)
    return jpeg.getvalue()
