import json
import random
from datetime import UTC, datetime

import av
import pytest
from support import kitchen, memory_of, random_observations

import firsthand
from firsthand import SettingError

EVENING = datetime(2026, 5, 1, 23, 59, 50, tzinfo=UTC)  # so this recording runs over midnight
NOON = datetime(2026, 5, 3, 12, tzinfo=UTC)


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    path = tmp_path_factory.mktemp("filters") / "a.firsthand"
    memory = memory_of(path, kitchen(), kitchen(), random_observations(3), started=[EVENING, NOON])
    memory.set_tags(1, ["participant=P01"])
    memory.set_tags(2, ["participant=P02"])
    memory.set_tags(3, ["participant=P01"])
    memory.rename("mug", object=1)
    memory.add_action(2, 15, 18, "stir")
    return memory


def exported(memory, folder, **filters):
    (file,) = memory.export(folder / "a.json", **filters)
    return json.loads(file.read_text("utf-8"))


def ids(document, name="interactions"):
    return {row["id"] for row in document[name]}


def asked(memory, question, **arguments):
    return {result.interaction for result in memory.ask(question, **arguments).results} - {None}


@pytest.mark.parametrize("seed", range(20))
def test_an_export_has_the_interactions_that_a_question_finds(memory, tmp_path, seed):
    rng = random.Random(seed)
    filters = {
        "hand": rng.choice([None, "left", "right"]),
        "tag": rng.choice([None, "P01"]),
        "date": rng.choice([None, "2026-05-01", "2026-05-02..", "..2026-05-03"]),
        "recording": rng.choice([None, [1, 3], [2, 1]]),
    }
    assert ids(exported(memory, tmp_path, **filters)) == asked(memory, "sequence", **filters)
    for question, subject in [("when", {"object": "MUG"}), ("when", {"text": "mug"}), ("during", {"action": "stir"})]:
        assert ids(exported(memory, tmp_path, **subject, **filters)) == asked(memory, question, **subject, **filters)


def test_a_place_and_a_time_keep_what_overlaps_them(memory, tmp_path):
    document = exported(memory, tmp_path, place=2)
    assert ids(document) == asked(memory, "used-at", place=2) != set()
    assert ids(document, "places") == {2}
    assert ids(exported(memory, tmp_path, recording=2, at=7)) == asked(memory, "at", recording=2, at=7) != set()

    by_seconds = exported(memory, tmp_path, recording=2, start=11, end="0:16")
    assert [(row["start_s"], row["end_s"]) for row in by_seconds["interactions"]] == [(6, 12), (15, 18)]
    assert exported(memory, tmp_path, start="2026-05-03 12:00:11", end="2026-05-03 12:00:16") == by_seconds


def test_recordings_without_a_date_are_named(memory, tmp_path, caplog):
    assert ids(exported(memory, tmp_path, date="2026-05-03"), "recordings") == {2}
    assert "recording 3" in caplog.text


@pytest.mark.parametrize(
    ("name", "filters", "cause"),
    [
        ("a.html", {"hand": "left"}, "--hand cannot be used"),
        ("a.html", {"start": 0}, "--from cannot be used"),
        ("a.html", {"text": "mug"}, "--text cannot be used"),
        ("a.html", {"date": "2026-05-01"}, "only a part of recording 1"),
        ("a.mp4", {"place": 1, "recording": 1}, "--place cannot be used"),
        ("a.csv", {"episodes": firsthand.EpisodeOptions()}, "belong to the format lerobot"),
        ("a.csv", {"date": "2020-01-01"}, "no recording passes the filters; recording 3 has no date"),
        ("a.csv", {"tag": "P03"}, "no tag 'P03'"),
        ("a.csv", {"start": 5, "end": 5}, "not after their start"),
        ("a.csv", {"start": 5, "at": 6}, "not both"),
        ("a.csv", {"object": 1, "text": "mug"}, "only one of"),
        ("a.csv", {"hand": "third"}, "'left' or 'right'"),
        ("clips", {"object": 1, "recording": 1, "start": 13, "end": 14}, "no clips"),
    ],
)
def test_a_filter_that_cannot_be_honoured_is_refused(memory, tmp_path, name, filters, cause):
    with pytest.raises(SettingError, match=cause):
        memory.export(tmp_path / name, **filters)
    assert not list(tmp_path.iterdir())


def test_the_commands_take_the_filters(run, memory, tmp_path):
    options = ["--tag", "P01", "--recording", "1", "--recording", "2", "--hand", "LEFT", "--from", "0:20"]
    assert run("export", memory.path, "-o", tmp_path / "a.json", *options).exit_code == 0
    document = json.loads((tmp_path / "a.json").read_text("utf-8"))
    assert [(row["recording"], row["start_s"]) for row in document["interactions"]] == [(1, 25)]

    assert run("report", memory.path, "-o", tmp_path / "a.html", "--tag", "P02", "--date", "2026-05-03").exit_code == 0
    assert "P01" not in (tmp_path / "a.csv").read_text("utf-8")


def test_an_mp4_is_cut_to_the_times(study, tmp_path):
    (file,) = firsthand.open(study).export(tmp_path / "a.mp4", recording=1, start=1, end=2)
    with av.open(str(file)) as container:
        greys = [frame.to_ndarray(format="rgb24")[40, 300, 0] / 5 for frame in container.decode(video=0)]
    assert greys == pytest.approx(range(10, 20), abs=0.7)
