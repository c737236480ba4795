import numpy as np
import pytest

from firsthand import InputError
from firsthand.base.run_lengths import run_lengths
from firsthand.heads.coco_output import write_coco
from firsthand.importers.coco import LabelledFrame, LabelledHand, Region, mask_of, read_coco


@pytest.mark.parametrize("seed", range(10))
def test_run_lengths_round_trip(seed):
    mask = np.random.default_rng(seed).random((7, 5)) < seed / 9
    assert (mask_of(Region((0, 0, 1, 1), None, run_lengths(mask)), (5, 7)) == mask).all()


def test_compact_run_lengths_are_read():
    # 6, 1, 40 in two groups, then 4 and 5 as differences of +3 and -35.
    compact, plain = ({"size": [8, 7], "counts": counts} for counts in ("61X13mN", [6, 1, 40, 4, 5]))
    assert (
        mask_of(Region((0, 0, 1, 1), None, compact), (7, 8)) == mask_of(Region((0, 0, 1, 1), None, plain), (7, 8))
    ).all()


def test_coco_keeps_free_apart_from_unknown(tmp_path):
    arm, cup = Region((0.0, 0.5, 0.5, 1.0)), Region((0.25, 0.25, 0.75, 0.5), "cup")
    frames = [
        LabelledFrame(tmp_path / f"{index}.jpg", (200, 100), "g", (LabelledHand("left", arm, held),))
        for index, held in enumerate([None, (), (cup,), (cup, arm)])
    ]
    write_coco(frames, tmp_path)
    assert read_coco(tmp_path) == frames


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"categories": [], "images": [], "annotations": []}'])
def test_other_json_is_not_taken_for_coco(tmp_path, text):
    (tmp_path / "labels.json").write_text(text, "utf-8")
    with pytest.raises(InputError, match=r"labels\.json"):
        read_coco(tmp_path)
