"""The protocols and the default's quality, on the published data sets."""

import tarfile

import numpy as np
import pytest
from action_samples import tiny_model
from support import DATA, needs_data

from firsthand.actions import evaluate, read_dataset, train

pytestmark = needs_data


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("actions")
    for name in ("50salads", "epic-rulstm", "epic100"):
        with tarfile.open(DATA / "actions" / f"{name}.tar.gz") as archive:
            archive.extractall(folder, filter="data")
    return folder


def test_repeating_the_last_label_scores_as_measured_elsewhere(unpacked):
    model = tiny_model("dense", read_dataset(unpacked / "50salads", fps=30), simulation=False)
    folds = [read_dataset(unpacked / "50salads", "test", split, 30) for split in range(1, 6)]
    assert np.mean([evaluate(model, fold).figures["baseline"]["mean"] for fold in folds]) == pytest.approx(
        20.4, abs=0.05
    )


def test_the_default_beats_a_bigram_on_held_out_people(unpacked):
    kept, held_out = read_dataset(unpacked / "50salads", fps=30).hold_out(0, 3)
    figures = evaluate(train(kept, "next", members=1), held_out).figures
    assert figures["accuracy"] > figures["baseline"]["accuracy"] + 10


def test_the_two_forms_of_epic_100_agree(unpacked):
    official = read_dataset(unpacked / "epic100", "test")
    rulstm = read_dataset(unpacked / "epic-rulstm/ek100", "test")
    assert official.subsets == rulstm.subsets and len(official.subsets["tail:action"]) == 3105
    ours, theirs = (
        {
            segment.id: (segment.start_s, data.verbs_and_nouns[segment.label])
            for video in data.videos
            for segment in video.segments
        }
        for data in (official, rulstm)
    )
    assert len(ours) == len(theirs) == 9668
    assert all(
        abs(ours[name][0] - start_s) < 0.05 and ours[name][1] == pair for name, (start_s, pair) in theirs.items()
    )


@pytest.mark.parametrize(("name", "classes", "segments"), [("ek55", 2513, 4979), ("egtea", 106, 2022)])
def test_rulstms_other_tables_are_read(unpacked, name, classes, segments):
    data = read_dataset(unpacked / "epic-rulstm" / name, "test")
    assert (len(data.classes), sum(len(video.segments) for video in data.videos)) == (classes, segments)
