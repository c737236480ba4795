"""Reading single images, upright and in RGB."""

import warnings
from pathlib import Path

from PIL import Image, ImageOps

from firsthand.base.errors import InputError
from firsthand.video.frame import LONGEST_SIDE, MOST_PIXELS, fitted

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}


def read_image(path: Path, *, full_size: bool = False) -> Image.Image:
    """Return an image file upright and in RGB. It is reduced as a video's frames are, unless `full_size`."""
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(path)
        with image:
            if not full_size:
                image.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
            if image.width * image.height > MOST_PIXELS:  # a JPEG counts as it will be decoded
                raise Image.DecompressionBombError
            picture = as_rgb(ImageOps.exif_transpose(image))
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: the image is over the limit of 8192x8192 pixels") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or 'not a readable image'}") from error
    return picture if full_size else reduced(picture)


def reduced(picture: Image.Image) -> Image.Image:
    """Return the picture with no side over LONGEST_SIDE."""
    return picture.resize(fitted(*picture.size), Image.Resampling.BILINEAR)


def as_rgb(image: Image.Image) -> Image.Image:
    """Return the image in 8-bit RGB."""
    if image.mode.startswith("I;16"):  # Pillow would clip 16-bit values to 255, not scale them
        image = image.convert("I").point(lambda value: value / 257)
    return image.convert("RGB")
