from dataclasses import replace
from pathlib import Path

import pytest
import safetensors.torch
import torch
from action_samples import cooking, tiny_model

from firsthand.actions import Dataset, evaluate, load
from firsthand.actions.data.windows import Windows
from firsthand.base.errors import ModelError

UNSEEN = cooking(2, seed=1)
ABLATIONS = [
    *({"pooling": pooling} for pooling in ("mean", "sample", "gru", "bilstm")),
    *({"coupling": coupling} for coupling in ("spanning", "recent", "concatenate", "separate")),
    {"attention": False},
    {"spanning_snippets": 10},
    {"spanning_snippets": 10, "recent_s": 2, "aggregation": False},
    {"spanning_snippets": "15,15", "recent_s": "20,20"},
    {"recent_s": "inf"},
    {"recent_snippets": 1},
    {"spanning_merge": "linear"},
    {"activity_loss": False},
    {"spanning_share": 0},
    {"spanning_s": 2},
]


def test_every_ablation_is_another_model_that_survives_its_file(tmp_path):
    answers = set()
    for changes in [{}, *ABLATIONS]:
        model = tiny_model("next", method="paper", **{"spanning_snippets": "2,3"} | changes)
        model.save(tmp_path / "model")
        answer = model.next_action(UNSEEN.videos[0], 12)
        assert load(tmp_path / "model").next_action(UNSEEN.videos[0], 12) == answer
        answers.add(tuple(answer))
    assert len(answers) == 1 + len(ABLATIONS)


def test_a_model_carries_its_own_segmenter(tmp_path):
    model = tiny_model("dense", input="segmentation", output=tmp_path / "model")
    unlabelled = replace(UNSEEN.videos[0], segments=())
    future = load(tmp_path / "model").forecast(unlabelled, 7, at_s=9)
    assert future == model.forecast(UNSEEN.videos[0], 7, at_s=9)
    assert (future[0].start_s, future[-1].end_s) == (9, 16)


def test_a_file_that_is_no_model_is_refused(tmp_path):
    path = tmp_path / "model"
    tiny_model("next", output=path)
    whole = path.read_bytes()
    for content in (b"", whole[: len(whole) // 2], safetensors.torch.save({"a": torch.ones(1)})):
        path.write_bytes(content)
        with pytest.raises(ModelError, match="not a firsthand action model"):
            load(path)
    path.write_bytes(whole.replace(b'\\"width\\": 16', b'\\"width\\": 17'))
    with pytest.raises(ModelError, match="damaged"):
        load(path)
    path.write_bytes(whole.replace(b'\\"version\\": 2', b'\\"version\\": 3'))
    with pytest.raises(ModelError, match="format version 3"):
        load(path)


def test_files_of_version_1_predict_as_they_did():
    """They were trained on `cooking()` by the release that wrote that version, which also gave these answers."""
    folder = Path(__file__).parent / "version1"
    video = cooking(1, seed=1).videos[0]
    segmenter, anticipator, forecaster = (load(folder / f"{task}.safetensors") for task in ("segment", "next", "dense"))
    scores = segmenter.scores([video], Windows.from_rows([(0, 30, 34)]))["action"]
    assert scores[0, :3] == pytest.approx([0.0027, 0.9867, 0.0095], abs=1e-4)
    assert evaluate(segmenter, Dataset([video])).figures["f1_50"] == 100
    assert anticipator.next_action(video, 10)[0] == ("boil", pytest.approx(0.949, abs=0.03))  # from its own segments
    future = [(segment.label, segment.end_s) for segment in forecaster.forecast(video, 8, 6)]
    assert future == [("cup", 8.4), ("boil", 12.8), ("pour", 14)]
