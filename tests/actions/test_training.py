from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from action_samples import FPS, QUICK, TINY, cooking, tiny_model

from firsthand.actions import Dataset, Segment, Video, evaluate, load, train
from firsthand.actions.aggregates.snippets import windows_of
from firsthand.actions.model_card import ModelCard
from firsthand.actions.training import checkpoint
from firsthand.actions.training.examples import WindowExamples
from firsthand.actions.training.recipes import choose_settings
from firsthand.base.errors import InputError, ModelError, OutputError, SettingError

UNSEEN = cooking(2, seed=1)


@pytest.mark.parametrize(
    ("task", "changes", "measure", "least"),
    [
        ("next", {"input": "labels"}, "accuracy", 71),  # all but the first steps, which nothing tells
        ("next", {"input": "features"}, "accuracy", 71),
        ("next", {"input": "labels", "method": "paper"}, "accuracy", 71),
        ("dense", {"input": "labels"}, "mean", 55),
        ("dense", {"input": "labels", "method": "paper"}, "mean", 45),
        ("dense", {"input": "labels", "method": "paper", "decoder": "sampled"}, "mean", 45),
        ("segment", {}, "f1_50", 95),
        ("segment", {"method": "paper", "window_s": 2}, "accuracy", 75),
        ("recognise", {}, "accuracy", 95),
    ],
)
def test_each_task_is_learned(task, changes, measure, least):
    small = {"recent_s": 3, "spanning_snippets": 4} if "method" in changes else {}
    figures = evaluate(train(cooking(), task, **QUICK | small | changes), UNSEEN).figures
    assert figures[measure] >= least
    assert figures["videos_trained_on"] == 0


ABLATIONS = [
    *({"pooling": one} for one in ("mean", "sample", "gru", "bilstm")),
    *({"coupling": one} for one in ("spanning", "recent", "concatenate", "separate")),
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


@pytest.mark.parametrize(("task", "stop_at"), [("next", 4), ("next", 9), ("next", 11), ("segment", 11)])
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, monkeypatch, task, stop_at):
    monkeypatch.setattr(checkpoint, "EVERY_S", 0)
    options, calls = TINY | {"members": 2 if task == "next" else 1, "epochs": 3}, []

    def interrupt(*report):
        calls.append(report)
        if len(calls) == stop_at:
            raise KeyboardInterrupt

    train(cooking(), task, tmp_path / "whole", **options)
    with pytest.raises(KeyboardInterrupt):
        train(cooking(), task, tmp_path / "resumed", progress=interrupt, **options)
    train(cooking(), task, tmp_path / "resumed", progress=interrupt, **options)
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()
    assert len(calls) <= 2 + 12 + 2  # two openings, twelve steps, and one epoch again
    assert sorted(one.name for one in tmp_path.iterdir()) == ["resumed", "whole"]


def test_the_seed_decides_and_the_callers_generator_is_left_alone():
    state = torch.get_rng_state()
    one, same, other = (tiny_model("next", seed=seed).next_action(UNSEEN.videos[0]) for seed in (1, 1, 2))
    assert one == same != other
    assert torch.equal(state, torch.get_rng_state())


def test_training_stops_when_held_out_people_stop_improving():
    reached = []
    noise = cooking(noise=1000)
    train(
        noise,
        "recognise",
        progress=lambda _, done, __: reached.append(done),
        **QUICK | {"epochs": 50, "epoch_steps": 10},
    )
    assert max(reached) < 25


@pytest.mark.parametrize("fusion", ["mean", "vote", "concatenate"])
def test_two_good_modalities_outweigh_a_useless_one(fusion):
    def three(data):
        videos = []
        for video in data.videos:
            rows = video.features["features"]
            videos.append(
                replace(video, features={"scene": rows, "hands": -rows[:, :9], "flat": np.ones((len(rows), 2))})
            )
        return replace(data, videos=videos)

    model = train(
        three(cooking()), "recognise", fusion=fusion, **QUICK | {"epochs": 1, "epoch_steps": 40, "coupling": "separate"}
    )
    assert evaluate(model, three(UNSEEN)).figures["accuracy"] >= 90
    with pytest.raises(InputError, match="has no 'scene' features"):
        model.recognise(UNSEEN.videos[0])


@pytest.mark.parametrize("task", ["next", "dense", "segment", "recognise"])
def test_one_partly_labelled_video_is_enough(task):
    parts = cooking().videos
    starts = np.cumsum([0] + [one.duration_s for one in parts])
    segments = [
        Segment(one.start_s + start, one.end_s + start, one.label)
        for video, start in zip(parts[:8], starts, strict=False)
        for one in video.segments[1:]
    ]
    video = Video("long", FPS, {"features": np.vstack([one.features["features"] for one in parts])}, segments)
    model = train(Dataset([video]), task, **QUICK | {"coupling": "separate"})
    figures = evaluate(model, Dataset([replace(one, segments=one.segments[1:]) for one in UNSEEN.videos])).figures
    assert "background" not in model.classes
    assert figures["mean" if task == "dense" else "accuracy"] > 30


def test_centring_removes_what_a_whole_long_video_shares():
    rows = np.vstack([one.features["features"] for one in cooking(seed=1).videos])
    model = train(cooking(), "segment", centring=True, **QUICK)
    found = model.segment(Video("v", FPS, {"features": rows}))
    assert len(found) > 20 and model.segment(Video("v", FPS, {"features": rows + np.arange(12)})) == found


@pytest.mark.parametrize("people", [1, 2, 7])
def test_held_out_parts_share_out_the_people(people):
    data = cooking(people)
    parts = [data.hold_out(part, 5) for part in range(min(max(people, 2), 5))]
    assert sorted(video.name for _, held in parts for video in held.videos) == sorted(one.name for one in data.videos)
    for kept, held in parts:
        assert len(kept.videos) + len(held.videos) == len(data.videos)
        assert people == 1 or not {one.group for one in kept.videos} & {one.group for one in held.videos}


def test_scales_follow_the_labels_unless_a_preset_or_a_change_gives_them():
    def slowed(video):
        return replace(
            video,
            fps=FPS / 10,
            segments=[Segment(10 * one.start_s, 10 * one.end_s, one.label) for one in video.segments],
        )

    data = cooking()
    slow = Dataset([slowed(video) for video in data.videos])
    assert choose_settings(slow, "next").recent_s == pytest.approx(
        10 * np.array(choose_settings(data, "next").recent_s)
    )
    assert choose_settings(slow, "next", "paper", "50salads").recent_s == (5, 10, 15)
    assert choose_settings(slow, "next", "paper", "50salads", recent_s="1,2").recent_s == (1, 2)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: tiny_model("guess"), SettingError, "task must be one of"),
        (lambda: tiny_model("next", depth=3), SettingError, "no setting 'depth'"),
        (lambda: tiny_model("next", width=1.5), SettingError, "whole number from 1"),
        (lambda: tiny_model("next", dropout="nan"), SettingError, "dropout must be"),
        (lambda: tiny_model("segment", input="labels"), SettingError, "its input is features"),
        (lambda: tiny_model("next", u_net=True), SettingError, "u_net is for the task segment"),
        (lambda: tiny_model("next", output="/no/such/folder/model"), OutputError, "folder does not exist"),
        (lambda: tiny_model("segment", Dataset([Video("v", 1, {}, [Segment(0, 1, "a")])])), InputError, "no features"),
        (lambda: tiny_model("next", Dataset([Video("v", 1, frames=9)])), InputError, "no video has a labelled"),
        (lambda: tiny_model("next").segment(UNSEEN.videos[0]), SettingError, "trained for the task next"),
        (lambda: tiny_model("next").next_action(UNSEEN.videos[0], 99), SettingError, "no time 99 s"),
        (lambda: tiny_model("next").decoding(width=3), SettingError, "cannot change after training"),
        (lambda: tiny_model("segment").segment(cooking(width=9).videos[0]), InputError, "9 numbers a frame, not 12"),
        (lambda: Video("v", 1, {"x": np.ones((5, 2))}, [Segment(8, 9, "a")]), InputError, "lasts 5 s"),
        (lambda: Video("v", 1, {"x": np.ones((5, 2)), "y": np.ones((4, 2))}), InputError, "'y' has the shape"),
        (
            lambda: Dataset([Video("v", 1, {}, [Segment(0, 1, "a")])], ["b"]),
            InputError,
            "'a' is not one of the classes",
        ),
    ],
)
def test_a_wrong_call_names_its_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()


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
    folder, video = Path(__file__).parent / "version1", cooking(1, seed=1).videos[0]
    segmenter, anticipator, forecaster = (load(folder / f"{task}.safetensors") for task in ("segment", "next", "dense"))
    scores = segmenter.scores([video], windows_of([(0, 30, 34)]))["action"]
    assert scores[0, :3] == pytest.approx([0.0027, 0.9867, 0.0095], abs=1e-4)
    assert evaluate(segmenter, Dataset([video])).figures["f1_50"] == 100
    assert anticipator.next_action(video, 10)[0] == ("boil", pytest.approx(0.949, abs=0.03))  # from its own segments
    future = [(one.label, one.end_s) for one in forecaster.forecast(video, 8, 6)]
    assert future == [("cup", 8.4), ("boil", 12.8), ("pour", 14)]


def test_dense_training_cuts_do_not_give_away_what_is_left_of_an_action():
    data = cooking()
    examples = WindowExamples(data.videos, ModelCard.of(data, choose_settings(data, "dense", "paper")))
    drawn = examples.draw(np.arange(len(examples)), np.random.default_rng(0))
    middles = [{sum(video.span(one)) // 2 for one in video.segments} for video in data.videos]
    cuts = zip(drawn.windows.video, drawn.windows.end, strict=True)
    assert np.mean([cut in middles[video] for video, cut in cuts]) < 0.25
