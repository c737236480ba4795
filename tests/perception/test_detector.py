"""Loading the detector, and what it finds."""

import os
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import save_file
from support import greys

import firsthand
from firsthand.base import hardware, onednn
from firsthand.base.geometry import clipped, iou
from firsthand.perception.boxes import mask_boxes
from firsthand.perception.drawing import pixel_mask
from firsthand.perception.models import backbone_file
from firsthand.perception.weights import trained_file


def true_box(mask):
    return clipped(mask_boxes(torch.from_numpy(mask)).tolist())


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
                truth = shot.masks[shot.held[hand.side]]
                mask = pixel_mask(held.mask, shot.picture.size)
                assert iou(held.box, true_box(truth)) > 0.6
                assert (mask & truth).sum() / (mask | truth).sum() > 0.6


def test_float32_on_the_cpu_agrees_with_the_fastest_path(scene, detector, monkeypatch):
    monkeypatch.setattr(onednn, "has_fast_bfloat16", lambda: False)
    monkeypatch.setattr(hardware.Hardware, "has_integers", False)
    picture = scene.shot(5.0).picture
    (fast,) = detector.detect([picture])
    (exact,) = firsthand.Detector(device="cpu").detect([picture])
    assert len(fast) == 2
    for ours, reference in zip(fast, exact, strict=True):
        assert (*ours.box, *ours.object_box) == pytest.approx((*reference.box, *reference.object_box), abs=0.01)


def test_pictures_of_mixed_proportions_keep_their_order(scene, detector):
    pictures = [scene.shot(5.0).picture, *greys(1, (50, 90)), scene.shot(5.0).picture.crop((80, 0, 560, 360))]
    assert [len(hands) for hands in detector.detect(pictures)] == [2, 0, 2]


def test_a_cached_backbone_needs_no_connection(detector, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was opened"))
    assert firsthand.Detector().features_id == detector.features_id


def test_without_the_backbone_the_message_says_how_to_supply_it(scene, tmp_path):
    scene.shot(5.0).picture.save(tmp_path / "a.jpg")
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1", "FIRSTHAND_BACKBONE": ""}
    command = [sys.executable, "-m", "firsthand", "detect", tmp_path / "a.jpg"]
    refused = subprocess.run(command, env=offline, capture_output=True, encoding="utf-8")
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
