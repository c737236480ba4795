"""HDR frames as ordinary pictures. Decoded as they are, they look grey and washed out."""

from functools import cache

import numpy as np

# The numbers by which a file names its transfer function.
PQ = 16
HLG = 18
HDR = (PQ, HLG)
WHITE_NITS = 203.0  # of paper, by ITU-R BT.2408
KNEE = 0.8  # light above this share of white is compressed, so that highlights keep some detail
TO_REC_709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32)
LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
# The table from light to bytes has this many steps, up to this multiple of white.
STEPS = 16384
BRIGHTEST = 2.0


def to_sdr(pixels: np.ndarray, transfer: int) -> np.ndarray:
    """Convert [height, width, 3] pixels of 16 bits in Rec. 2020 to 8 bits in Rec. 709."""
    light = _to_light(transfer)[pixels >> 6]
    if transfer == HLG:  # its light is the scene's, which a 1000-nit screen shows with a gamma of 1.2
        light *= (1000 / WHITE_NITS * (light @ LUMINANCE) ** 0.2)[..., None]
    steps = (light @ (TO_REC_709.T * (STEPS / BRIGHTEST))).clip(0, STEPS)
    return _to_bytes()[steps.astype(np.uint16)]


@cache
def _to_light(transfer: int) -> np.ndarray:
    """Return the linear light for each of 1,024 signal values, by the curves of ITU-R BT.2100."""
    signal = np.linspace(0, 1, 1024, dtype=np.float32)
    if transfer == HLG:
        return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    power = signal ** (1 / 78.84375)
    return 10000 / WHITE_NITS * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)


@cache
def _to_bytes() -> np.ndarray:
    """Return the 8-bit value for each step of linear light."""
    light = np.linspace(0, BRIGHTEST, STEPS + 1)
    light = np.where(light < KNEE, light, KNEE + (1 - KNEE) * np.tanh((light - KNEE) / (1 - KNEE)))
    return np.rint(255 * light ** (1 / 2.4)).astype(np.uint8)
