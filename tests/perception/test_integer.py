"""The integer backbone must find what the float one does."""

import os
import subprocess
import sys

import pytest
import torch
from PIL import Image
from support import noise
from torch.nn import functional as F

import firsthand
from firsthand.base import hardware, onednn
from firsthand.heads.ranges import measure_ranges
from firsthand.perception import integer
from firsthand.perception.backbone import load_backbone
from firsthand.perception.models import backbone_file
from firsthand.perception.network import pixels_of
from firsthand.perception.weights import load_ranges

# Not by `has_integers`: a torch whose operators fail the check must fail these tests, and not skip them.
needs_integers = pytest.mark.skipif(
    not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="not an x86 CPU"
)
TOKENS = """
import sys, torch, firsthand
from PIL import Image
torch.save(firsthand.Detector(device="cpu").network.perceive([Image.open(sys.argv[1])])[0].tokens, sys.argv[2])
"""


@pytest.fixture(scope="module")
def exact():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(onednn, "has_fast_bfloat16", lambda: False)
        patch.setattr(hardware.Hardware, "has_integers", False)
        return firsthand.Detector(device="cpu").network


def likeness(tokens, others):
    return float(F.cosine_similarity(tokens.float(), others, dim=-1).mean())


@needs_integers
def test_integers_give_the_tokens_of_floats_even_on_strange_pictures(scene, exact):
    pictures = [scene.shot(5.0).picture, noise(1, (300, 500))[0], Image.new("RGB", (64, 48), "white")]
    views = zip(firsthand.Detector(device="cpu").network.perceive(pictures), exact.perceive(pictures), strict=True)
    scene_likeness, *strange = (likeness(fast.tokens, slow.tokens) for fast, slow in views)
    assert 0.98 < scene_likeness < 0.9999  # so they are in use
    assert min(strange) > 0.95


@needs_integers
def test_integers_do_not_overflow_on_a_cpu_with_avx2_only(scene, exact, tmp_path):
    picture = scene.shot(5.0).picture
    picture.save(tmp_path / "a.png")
    older = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    subprocess.run([sys.executable, "-c", TOKENS, tmp_path / "a.png", tmp_path / "tokens"], env=older, check=True)
    assert 0.98 < likeness(torch.load(tmp_path / "tokens"), exact.perceive([picture])[0].tokens) < 0.9999


@needs_integers
@torch.no_grad()
def test_measured_ranges_serve_the_backbone_that_they_were_measured_on(scene, tmp_path):
    scene.shot(5.0).picture.save(tmp_path / "a.png")
    backbone = load_backbone(backbone_file())
    ranges = measure_ranges(backbone, [tmp_path / "a.png"], lambda *_: None)
    pixels = pixels_of([scene.shot(5.0).picture], 14, 24)
    expected = backbone(pixels)[-1]
    integer.use_integers(backbone, ranges, torch.float32)
    assert likeness(backbone(pixels)[-1], expected) > 0.98


def test_the_shipped_ranges_serve_the_shipped_heads_alone(detector):
    backbone = load_backbone(backbone_file())
    assert load_ranges(detector.features_id, backbone) is not None
    assert load_ranges("0" * 16, backbone) is None


@pytest.mark.parametrize("shift", [0, 400, -400])
def test_attention_bears_logits_that_would_overflow(shift):
    qkv = torch.randn(3, 1, 2, 9, 64, generator=torch.Generator().manual_seed(0)).mul(0.2).bfloat16()
    qkv[0, ..., 0] = 1
    qkv[1, ..., 0] = shift
    qkv[2] = 1 + qkv[2] / 4
    torch.testing.assert_close(integer._attend(qkv).float(), integer._attend(qkv.float()), atol=0.05, rtol=0)


def test_a_view_does_not_depend_on_the_rest_of_its_batch(scene):
    network = firsthand.Detector(device="cpu").network
    picture = scene.shot(5.0).picture
    (alone,) = network.perceive([picture])
    _, in_batch = network.perceive([noise(1, picture.size)[0], picture])
    assert torch.equal(alone.tokens, in_batch.tokens)
