"""Augmenting labelled frames, and training the heads on them."""

import json

import numpy as np
import pytest
import torch

import firsthand
from firsthand.heads.augment import augmented
from firsthand.heads.examples import load_examples
from firsthand.heads.rendered import render_frames
from firsthand.importers.coco import read_coco
from firsthand.perception.boxes import box_iou, mask_boxes


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    render_frames(folder, 5)
    return folder


@pytest.mark.parametrize("seed", range(4))
def test_augmented_boxes_and_sides_follow_their_masks(frames, seed):
    torch.manual_seed(seed)
    batch = augmented(load_examples(read_coco(frames)), 14, 24)
    large = batch.masks.mean((2, 3)) > 0.01
    assert large.any() and box_iou(batch.boxes, mask_boxes(batch.masks > 0.3))[large].min() > 0.6
    mean_x = [
        (batch.masks[:, side] * torch.linspace(0, 1, 96)).sum((1, 2)) / batch.masks[:, side].sum((1, 2))
        for side in (0, 1)
    ]
    assert (mean_x[0] < mean_x[1])[large[:, :2].all(1)].float().mean() > 0.7


def test_fine_tuning_learns_the_labels_that_it_is_given(frames, run, tmp_path):
    document = json.loads((frames / "labels.json").read_text(encoding="utf-8"))
    for annotation in document["annotations"]:
        annotation["attributes"].update(holds=[], contact=False)
    (frames / "all-free.json").write_text(json.dumps(document), encoding="utf-8")
    result = run("heads", "train", frames / "all-free.json", "-o", tmp_path / "h", "--steps", 12, "--batch-size", 2)
    assert result.exit_code == 0

    def holding(detector):
        found = detector.detect(frame.path for frame in read_coco(frames))
        return np.mean([hand.holding for hands in found for hand in hands])

    assert holding(firsthand.Detector(tmp_path / "h")) < holding(firsthand.Detector()) - 0.02


def test_training_from_scratch_gives_heads_that_load(frames, run, tmp_path, detector):
    run("heads", "train", frames, "-o", tmp_path / "h", "--from-scratch", "--steps", 1, "--batch-size", 1)
    assert firsthand.Detector(tmp_path / "h").features_id != detector.features_id
