import json
import re
import shutil
import sys
from dataclasses import fields, replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from support import DATA, ROOT, needs_data, write_video

import firsthand
from firsthand.base.errors import SettingError
from firsthand.evaluation.amb import methods, semantic
from firsthand.evaluation.amb.answering import semantic_free
from firsthand.evaluation.amb.answering.interface import Thing
from firsthand.evaluation.amb.answering.oracle import oracle
from firsthand.evaluation.amb.generating.benchmark import make_amb
from firsthand.evaluation.amb.generating.sources import labelled_truths, memory_truths
from firsthand.evaluation.amb.questions.files import read_questions
from firsthand.evaluation.amb.questions.manifest import read_manifest
from firsthand.evaluation.amb.questions.question import Named
from firsthand.evaluation.amb.run import evaluate_amb
from firsthand.evaluation.amb.running.video_finder import VideoFinder
from firsthand.query.search.matching import photo_encoder


def name_of(pictures):
    """Reads back what the video was painted with."""
    red, green, _ = pictures[0].getpixel((pictures[0].width // 2, pictures[0].height // 3))
    return f"{'spot' if red > green else 'thing'} {round((max(red, green) - 30) / 16)}"


@pytest.fixture
def perfect_sight(truth_of):
    """A method that is right only if each crop was cut from the right frame and box."""
    answer = oracle(truth_of(2, 90).spans)
    return lambda video: lambda question: answer(question.map_things(lambda thing: Named(name_of(thing.pictures), ())))


@pytest.mark.parametrize(("layout", "fps"), [("videos", None), ("frames", 4)])
def test_crops_are_cut_from_epics_videos_and_frame_folders(
    labelled, like_official, perfect_sight, tmp_path, layout, fps
):
    report = evaluate_amb(like_official, perfect_sight, videos=labelled / layout, fps=fps, work=tmp_path)
    assert report["all"]["questions"] == len(read_questions(like_official)[0])
    assert report["all"]["accuracy"] > 97


@pytest.mark.skipif(sys.platform == "win32", reason="making a symbolic link needs a privilege on Windows")
def test_frame_folders_have_epics_rates_and_videos_are_preferred(labelled, tmp_path):
    for name in ("P01_01", "P01_101", "P10_04"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "frame_0000000001.jpg").touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    rates = [VideoFinder({}, tmp_path, None).find(name).frame_rate for name in ("P01_01", "P01_101", "P10_04")]
    assert rates == pytest.approx([59.94, 50, 29.97], abs=0.001)
    assert VideoFinder({}, labelled, None).find("P01_01").files[0].suffix == ".MP4"


def test_a_method_is_shown_only_pixels_and_not_in_the_files_order(generated, tmp_path):
    shown = []
    evaluate_amb(generated, lambda video: lambda question: shown.append(question) or [0] * 5, work=tmp_path)
    things = {thing for question in shown for thing in question.things()}
    assert {type(thing) for thing in things} == {Thing} and [field.name for field in fields(Thing)] == ["pictures"]
    assert {type(picture) for thing in things for picture in thing.pictures} == {Image.Image}
    assert not re.search("thing |spot |Q._0|P01", repr(shown))
    assert [question.template for question in shown] != sorted(question.template for question in shown)


@pytest.mark.parametrize(("content", "cause"), [(None, "no video"), (b"junk", "P01_01.MP4"), (40, "past the end")])
def test_a_missing_or_wrong_video_is_named_and_not_guessed(like_official, tmp_path, run, content, cause):
    videos = tmp_path / "videos"
    videos.mkdir()
    if isinstance(content, bytes):
        (videos / "P01_01.MP4").write_bytes(content)
    elif content:
        write_video(videos / "P01_01.MP4", [Image.new("RGB", (32, 32))] * content, 4)
    result = run("evaluate", "amb", like_official, "--videos", videos, "--work", tmp_path / "work", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["all"]["questions"]) == (1, 0)
    assert report["unscored"]["questions"] == len(read_questions(like_official)[0])
    assert "Error: P01_01: " in result.stderr and cause in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [([], "--videos"), (["--method", "best"], "no method 'best'"), (["--method", "absent:method"], "cannot be loaded")],
)
def test_a_wrong_call_is_explained(like_official, run, options, cause):
    result = run("evaluate", "amb", like_official, *options)
    assert result.exit_code == 2 and cause in result.stderr


@pytest.mark.parametrize("scores", [3, [1, 2], [float("nan")] * 5])
def test_what_is_no_answer_is_not_scored(generated, tmp_path, scores):
    with pytest.raises(SettingError, match="must give 5 numbers"):
        evaluate_amb(generated, lambda video: lambda question: scores, work=tmp_path)


def test_a_run_resumes_at_the_video_where_it_stopped(labelled, like_official, tmp_path, monkeypatch):
    videos = tmp_path / "videos"
    videos.mkdir()
    for name in ("P01_01", "P01_02"):
        shutil.copy(labelled / "videos/P01/videos/P01_01.MP4", videos / f"{name}.MP4")
    (like_official / "Q8.json").write_text(
        (like_official / "Q8.json").read_text("utf-8").replace("P01_01", "P01_02"), "utf-8"
    )
    watched = []

    def method(video):
        watched.append(video.files[0].stem)
        if len(watched) == 2:
            raise KeyboardInterrupt
        return lambda question: [0, 1, 0, 0, 0]

    monkeypatch.setitem(methods.METHODS, "mine", method)
    options = {"videos": videos, "work": tmp_path / "work"}
    with pytest.raises(KeyboardInterrupt):
        evaluate_amb(like_official, "mine", **options)
    assert evaluate_amb(like_official, "mine", **options) == evaluate_amb(like_official, "mine", fresh=True, **options)
    assert watched == ["P01_01", "P01_02", "P01_02", "P01_01", "P01_02"]


def test_the_seed_alone_breaks_ties(generated):
    reports = [evaluate_amb(generated, "random", seed=seed) for seed in (0, 0, 1, 2, 3)]
    assert reports[0] == reports[1] and len({report["Q1"]["accuracy"] for report in reports}) > 1


def test_the_documented_method_runs_on_videos_that_have_moved(labelled, generated, tmp_path, run, monkeypatch):
    (example,) = re.findall(
        r"```python\n(# mine.py.*?)```", (ROOT / "docs/research/amb.md").read_text("utf-8"), re.DOTALL
    )
    (tmp_path / "mine.py").write_text(example, "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    moved = shutil.copytree(labelled / "videos/P01/videos", tmp_path / "moved")
    assert read_manifest(generated, moved)["P01_01"].files == [moved / "P01_01.MP4"]
    result = run(
        "evaluate", "amb", generated, "--method", "mine:method", "--videos", moved, "--work", tmp_path / "work"
    )
    assert result.exit_code == 0 and re.search(rf"all +{len(read_questions(generated)[0])} ", result.stdout)


@pytest.mark.parametrize("method", [semantic.s_qa, semantic.llovi])
def test_the_semantic_baselines_take_any_captioner_and_language_model(generated, tmp_path, method):
    calls = []
    model = SimpleNamespace(
        write=lambda context, prompt: "SUMMARY" if re.search(r"\n00:00-\d\d:\d\d spot", context) else "",
        choose=lambda context, prompt, choices: calls.append((context, prompt)) or [0] * len(choices),
    )
    evaluate_amb(generated, lambda video: method(video, lambda pictures, _: name_of(pictures), model), work=tmp_path)
    assert all(("SUMMARY" in context) == (method is semantic.llovi) for context, _ in calls)
    assert any(re.match(r"Where did I leave the thing \d+\?\nA\. spot \d", prompt) for _, prompt in calls)
    assert any(re.match(r"When did I visit the spot \d\?\nA\. \d\d:\d\d-", prompt) for _, prompt in calls)


def test_sf_qa_finds_the_times_that_look_like_the_place(generated, tmp_path, monkeypatch):
    def embed(pictures):
        return np.array([np.eye(20)[int(name_of([picture]).split()[1])] for picture in pictures])

    words = SimpleNamespace(id="shades", embed=embed, embed_texts=lambda texts: np.eye(20)[-1:])
    monkeypatch.setattr(semantic_free, "word_encoder", lambda: words)
    assert evaluate_amb(generated, "sf-qa", work=tmp_path)["Q8"]["accuracy"] == 100


def test_a_memory_answers_questions_made_from_it_and_each_crop_is_embedded_once(own_memory, tmp_path, run, monkeypatch):
    result = run("evaluate", "make-amb", own_memory.path, "-o", tmp_path / "questions")
    assert result.exit_code == 1 and "5 objects" in result.stderr  # the scene has four
    (truth,) = memory_truths(own_memory.path)
    assert len(truth.spans) == len(own_memory.interactions()) + len(own_memory.visits())
    assert sum(len(frame.held) for frame in truth.frames) == sum(len(hold.boxes) for hold in own_memory.interactions())
    spans = [span._replace(label=f"{span.label} {span.start_s // 20}") for span in truth.spans]
    frames = [
        frame._replace(held=[(side, f"{label} {frame.time_s // 20}", box) for side, label, box in frame.held])
        for frame in truth.frames
    ]
    make_amb([replace(truth, spans=spans, frames=frames)], tmp_path / "questions")
    own_memory.search(image=Image.new("RGB", (9, 9)))
    own_memory.search(image=Image.new("RGB", (9, 9)), places=True)
    embedded = []
    embed = photo_encoder().embed
    monkeypatch.setattr(photo_encoder(), "embed", lambda pictures: embedded.extend(pictures) or embed(pictures))
    report = evaluate_amb(tmp_path / "questions", lambda video: methods.from_memory(own_memory, video), work=tmp_path)
    assert report["all"]["accuracy"] > 50
    assert len(embedded) == len(
        {crop for record in read_questions(tmp_path / "questions")[0] for crop in record.crops()}
    )


@needs_data
def test_real_footage_laid_out_as_epics_is_indexed_and_answered(tmp_path, run):
    clips = {"P99_01": "clips/proassist_epic_sink_counter_hob.mp4", "P99_02": "clips/proassist_epic_pasta.mp4"}
    header, *rows = (ROOT / "labels/timeline-dev.csv").read_text("utf-8").splitlines()
    own_rows = [row for row in rows if row.startswith(tuple(clips.values()))]
    (tmp_path / "timeline.csv").write_text("\n".join([header, *own_rows]), "utf-8")
    labels = [ROOT / "labels/frames-dev.jsonl", ROOT / "labels/frames-train.jsonl"]
    sources = {name: [DATA / clip] for name, clip in clips.items()}
    make_amb(labelled_truths(sources, labels, timelines=[tmp_path / "timeline.csv"]), tmp_path / "AMB")
    (tmp_path / "AMB/videos.json").unlink()
    videos = tmp_path / "EPIC-KITCHENS/P99/videos"
    videos.mkdir(parents=True)
    for name, clip in clips.items():
        shutil.copy(DATA / clip, videos / f"{name}.MP4")
    options = "--videos", tmp_path / "EPIC-KITCHENS", "--work", tmp_path / "work", "--json"
    ours, papers = (
        json.loads(run("evaluate", "amb", tmp_path / "AMB", "--method", method, *options).stdout)
        for method in ("default", "paper")
    )
    assert ours["unscored"]["questions"] == 0
    assert min(ours["all"]["interval"][0], papers["all"]["interval"][0]) > 25
    assert firsthand.open(next(tmp_path.glob("work/*/paper-*.firsthand"))).settings() == firsthand.PAPER
