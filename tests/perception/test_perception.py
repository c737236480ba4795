import os
import socket
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from safetensors.torch import save_file
from support import greys, noise

import firsthand
from firsthand.base import hardware, onednn
from firsthand.base.geometry import clipped, iou
from firsthand.perception.backbone import PIXEL_MEAN, PIXEL_STD, load_backbone
from firsthand.perception.boxes import mask_boxes
from firsthand.perception.drawing import pixel_mask
from firsthand.perception.models import WEIGHTS_FILE, backbone_file, hub_folder
from firsthand.perception.observer import observe
from firsthand.perception.weights import trained_file
from firsthand.video.frame import Frame


def true_box(mask):
    return clipped(mask_boxes(torch.from_numpy(mask)).tolist())


def observed(pictures, detector):
    frames = [Frame(number / 4, picture) for number, picture in enumerate(pictures)]
    return [one for stretch in observe(frames, detector) for one in stretch.observations]


@torch.inference_mode()
def test_the_lean_backbone_equals_the_published_one():
    from transformers import AutoModel

    pixels = torch.rand(2, 3, 70, 112, generator=torch.Generator().manual_seed(0))
    mean, std = (torch.tensor(values).view(3, 1, 1) for values in (PIXEL_MEAN, PIXEL_STD))
    folder = hub_folder("facebook/dinov2-small", ["config.json", WEIGHTS_FILE], "connect to the network")
    published = AutoModel.from_pretrained(folder)((pixels - mean) / std).last_hidden_state
    torch.testing.assert_close(load_backbone(backbone_file())(pixels)[-1], published, atol=2e-3, rtol=0)


def test_the_shipped_heads_are_small():
    assert trained_file("heads").stat().st_size < 5_000_000


def test_finds_each_hand_and_the_box_and_mask_of_what_it_holds(scene, detector):
    shots = [scene.shot(time_s) for time_s in (0.5, 2.6, 5.0)]
    for shot, hands in zip(shots, detector.detect(shot.picture for shot in shots), strict=True):
        assert [hand.side for hand in hands] == ["left", "right"]
        for hand in hands:
            assert iou(hand.box, true_box(shot.masks[hand.side])) > 0.7
            assert len(hand.objects) == (hand.side in shot.held)
            for held in hand.objects:
                truth, mask = shot.masks[shot.held[hand.side]], pixel_mask(held.mask, shot.picture.size)
                assert iou(held.box, true_box(truth)) > 0.6
                assert (mask & truth).sum() / (mask | truth).sum() > 0.6


def test_float32_on_the_cpu_agrees_with_the_fastest_path(scene, detector, monkeypatch):
    monkeypatch.setattr(onednn, "has_fast_bfloat16", lambda: False)
    monkeypatch.setattr(hardware.Hardware, "has_integers", False)
    picture = scene.shot(5.0).picture
    (fast,), (exact,) = detector.detect([picture]), firsthand.Detector(device="cpu").detect([picture])
    assert len(fast) == 2
    for ours, reference in zip(fast, exact, strict=True):
        assert (*ours.box, *ours.object_box) == pytest.approx((*reference.box, *reference.object_box), abs=0.01)


def test_pictures_of_mixed_proportions_keep_their_order(scene, detector):
    pictures = [scene.shot(5.0).picture, *greys(1, (50, 90)), scene.shot(5.0).picture.crop((80, 0, 560, 360))]
    assert [len(hands) for hands in detector.detect(pictures)] == [2, 0, 2]


@pytest.mark.parametrize("step", [0, 40, -80])
def test_camera_motion_follows_a_pan(detector, step):
    wide = noise(1, (64, 27))[0].resize((640, 270))
    first, second = observed([wide.crop((80 + shift, 0, 560 + shift, 270)) for shift in (0, step)], detector)
    assert first.motion is None
    assert second.motion.dx == pytest.approx(-step / 480, abs=0.03)
    assert second.motion.speed == pytest.approx(4 * abs(step) / 480, abs=0.15)


def test_the_tracker_still_sees_a_thing_that_was_put_down(scene, detector):
    bottle = next(one for one in scene.script.holds if one.object == "bottle")
    where = true_box(scene.shot(bottle.end_s - 0.01).masks["bottle"])
    seen = observed([scene.shot(bottle.end_s + step / 4).picture for step in range(-3, 4)], detector)
    assert not [one for one in seen[-1].candidates if one.hand == "right" and one.score > 0.5]
    assert any(iou(one.box, where) > 0.4 for one in seen[-1].candidates if one.hand is None)


def test_a_fisheye_rim_does_not_make_places_alike(scene, detector):
    rim = Image.new("1", (640, 360))
    ImageDraw.Draw(rim).ellipse((0, 0, 640, 360), 1)
    pictures = [Image.composite(scene.shot(time_s).picture, Image.new("RGB", rim.size), rim) for time_s in (1, 24.5)]
    kitchen, workshop = observed(pictures, detector)
    assert kitchen.scene @ workshop.scene < firsthand.Settings().leave_similarity


def test_a_blank_picture_gives_finite_values(detector):
    for one in observed([Image.new("RGB", (64, 48))] * 2, detector):
        assert np.isfinite(one.scene).all() and not one.hands


def test_a_cached_backbone_needs_no_connection(detector, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was opened"))
    assert firsthand.Detector().features_id == detector.features_id


def test_without_the_backbone_the_message_says_how_to_supply_it(scene, tmp_path):
    scene.shot(5.0).picture.save(tmp_path / "a.jpg")
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1", "FIRSTHAND_BACKBONE": ""}
    command = [sys.executable, "-m", "firsthand", "detect", tmp_path / "a.jpg"]
    refused = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert refused.returncode == 1
    assert refused.stderr.count("\n") == 1 and "--backbone" in refused.stderr
    supplied = subprocess.run([*command, "--backbone", backbone_file().parent], env=offline, capture_output=True)
    assert b"left hand" in supplied.stdout


def test_wrong_model_files_are_named(tmp_path):
    with pytest.raises(firsthand.ModelError, match="holds no model"):
        firsthand.Detector(backbone=tmp_path)
    save_file({"x": torch.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(firsthand.ModelError, match="not the weights of a DINOv2"):
        firsthand.Detector(backbone=tmp_path)
    with pytest.raises(firsthand.ModelError, match="not a firsthand heads file"):
        firsthand.Detector(heads=tmp_path / "model.safetensors")


def test_the_large_backbone_changes_the_features_and_no_box(scene, detector):
    large = firsthand.Detector(large=True)
    pictures = [scene.shot(time_s).picture for time_s in (3.0, 34.5, 27.0)]  # the mug at two places, the hammer
    seen = observed(pictures, large)
    assert [one.hands for one in seen] == [one.hands for one in observed(pictures, detector)]
    mug, mug_again, hammer = (next(c.feature for c in one.candidates if c.hand == "left") for one in seen)
    assert mug @ mug_again > firsthand.Settings().object_similarity > mug @ hammer
    assert len(seen[0].class_token) == 768 and large.features_id != detector.features_id
