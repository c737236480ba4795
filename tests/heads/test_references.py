"""The project's labels, and the frames that are made from them."""

import json

from support import DATA, ROOT, needs_data

from firsthand.base.geometry import area
from firsthand.importers.coco import mask_of, read_coco

EVALUATION_ONLY = ("frames/visor-check/", "clips/homes_", "clips/epic_P01_", "hd-epic/P03-")


def references(split):
    lines = (ROOT / f"labels/frames-{split}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def test_no_evaluation_footage_is_trained_or_tuned_on():
    train, dev, test = ({frame["source"] for frame in references(split)} for split in ("train", "dev", "test"))
    for split, sources in (("dev", dev), ("test", test)):
        lines = (ROOT / f"labels/timeline-{split}.csv").read_text(encoding="utf-8").splitlines()
        sources |= {line.split(",")[0] for line in lines[1:]}
    assert not test & (train | dev)
    assert not [source for source in train | dev if source.startswith(EVALUATION_ONLY)]
    assert not {frame["group"] for frame in references("train")} & {frame["group"] for frame in references("dev")}


@needs_data
def test_references_become_frames_with_masks(run, tmp_path):
    chosen = [frame for frame in references("dev") if frame["source"] == "clips/exhibit_package_product.mp4"][:2]
    (tmp_path / "two.jsonl").write_text("\n".join(map(json.dumps, chosen)), encoding="utf-8")
    assert run("heads", "extract", tmp_path / "two.jsonl", DATA, "-o", tmp_path / "out").exit_code == 0
    hands = [(frame, hand) for frame in read_coco(tmp_path / "out") for hand in frame.hands]
    assert len(hands) == sum(len(frame["hands"]) for frame in chosen) > 0
    for frame, hand in hands:
        assert hand.region.segmentation
        assert 0.15 < mask_of(hand.region, frame.size).mean() / area(hand.region.box) < 0.9
