import json

import numpy as np
import pytest
import torch
from support import DATA, ROOT, needs_data

import firsthand
from firsthand.base.geometry import area
from firsthand.heads.augment import augmented
from firsthand.heads.examples import load_examples
from firsthand.heads.projections import fit_objects
from firsthand.heads.rendered import render_frames
from firsthand.importers.coco import mask_of, read_coco
from firsthand.perception.boxes import box_iou, mask_boxes
from firsthand.perception.features import Projection

EVALUATION_ONLY = ("frames/visor-check/", "clips/homes_", "clips/epic_P01_", "hd-epic/P03-")


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    render_frames(folder, 5)
    return folder


def references(split):
    return [json.loads(line) for line in (ROOT / f"labels/frames-{split}.jsonl").read_text().splitlines()]


def test_no_evaluation_footage_is_trained_or_tuned_on():
    train, dev, test = ({one["source"] for one in references(split)} for split in ("train", "dev", "test"))
    for split, sources in (("dev", dev), ("test", test)):
        sources |= {line.split(",")[0] for line in (ROOT / f"labels/timeline-{split}.csv").read_text().splitlines()[1:]}
    assert not test & (train | dev)
    assert not [source for source in train | dev if source.startswith(EVALUATION_ONLY)]
    assert not {one["group"] for one in references("train")} & {one["group"] for one in references("dev")}


@pytest.mark.parametrize("seed", range(4))
def test_augmented_boxes_and_sides_follow_their_masks(frames, seed):
    torch.manual_seed(seed)
    batch = augmented(load_examples(read_coco(frames)), 14, 24)
    large = batch.masks.mean((2, 3)) > 0.01
    assert large.any() and box_iou(batch.boxes, mask_boxes(batch.masks > 0.3))[large].min() > 0.6
    lowest = [
        (batch.masks[:, side] * torch.linspace(0, 1, 96)).sum((1, 2)) / batch.masks[:, side].sum((1, 2))
        for side in (0, 1)
    ]
    assert (lowest[0] < lowest[1])[large[:, :2].all(1)].float().mean() > 0.7


def test_a_projection_plays_down_what_varies_within_a_thing():
    generator = torch.Generator().manual_seed(0)
    things, pose = torch.randn(300, 160, generator=generator), torch.randn(160, generator=generator)
    views = things[:, None] + 3 * torch.randn(300, 2, 1, generator=generator) * pose
    projection = Projection(160)

    def likeness_of_unseen_things():
        features = projection(views[200:])
        return np.mean(np.sum(features[:, 0] * features[:, 1], axis=1))

    assert likeness_of_unseen_things() < 0.5
    fit_objects(projection, [(thing, view) for thing in range(200) for view in views[thing]])
    assert likeness_of_unseen_things() > 0.8


def test_fine_tuning_learns_the_labels_that_it_is_given(frames, run, tmp_path):
    document = json.loads((frames / "labels.json").read_text())
    for annotation in document["annotations"]:
        annotation["attributes"].update(holds=[], contact=False)
    (frames / "all-free.json").write_text(json.dumps(document))
    result = run("heads", "train", frames / "all-free.json", "-o", tmp_path / "h", "--steps", 12, "--batch-size", 2)
    assert result.exit_code == 0

    def holding(detector):
        found = detector.detect(frame.path for frame in read_coco(frames))
        return np.mean([hand.holding for hands in found for hand in hands])

    assert holding(firsthand.Detector(tmp_path / "h")) < holding(firsthand.Detector()) - 0.02


def test_training_from_scratch_gives_heads_that_load(frames, run, tmp_path, detector):
    run("heads", "train", frames, "-o", tmp_path / "h", "--from-scratch", "--steps", 1, "--batch-size", 1)
    assert firsthand.Detector(tmp_path / "h").features_id != detector.features_id


@needs_data
def test_references_become_frames_with_masks(run, tmp_path):
    chosen = [one for one in references("dev") if one["source"] == "clips/exhibit_package_product.mp4"][:2]
    (tmp_path / "two.jsonl").write_text("\n".join(map(json.dumps, chosen)))
    assert run("heads", "extract", tmp_path / "two.jsonl", DATA, "-o", tmp_path / "out").exit_code == 0
    hands = [(frame, hand) for frame in read_coco(tmp_path / "out") for hand in frame.hands]
    assert len(hands) == sum(len(one["hands"]) for one in chosen) > 0
    for frame, hand in hands:
        assert hand.region.segmentation
        assert 0.15 < mask_of(hand.region, frame.size).mean() / area(hand.region.box) < 0.9
