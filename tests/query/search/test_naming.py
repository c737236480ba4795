import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

import firsthand
from firsthand.perception import models
from firsthand.query.search import naming
from firsthand.query.search.vocabulary import plain_words, vocabulary
from firsthand.store.kinds import OBJECTS
from firsthand.store.writer import writing


@pytest.fixture(scope="module")
def named_once(scene_memory, tmp_path_factory):
    memory = firsthand.open(shutil.copy(scene_memory.path, tmp_path_factory.mktemp("named")))
    memory.guess_names()
    return memory


@pytest.fixture
def named(named_once, tmp_path):
    return firsthand.open(shutil.copy(named_once.path, tmp_path / "named.firsthand"))


class ChosenLooks:
    """Stands in for the image tower, and takes every picture for one name."""

    def __init__(self, name):
        names, vectors = vocabulary(OBJECTS)
        self.vector = vectors[names.index(name)]
        self.sizes = []

    def embed(self, pictures, boxes):
        self.sizes += [max(picture.size) for picture in pictures]
        return np.tile(self.vector, (len(pictures), 1))


@pytest.fixture
def all_mugs(monkeypatch):
    encoder = ChosenLooks("coffee mug")
    monkeypatch.setattr(naming, "word_encoder", lambda: encoder)
    return encoder


def things(memory):
    """The ids of the mug, the apple and the hammer."""
    mug, _, apple, hammer = dict.fromkeys(hold.object for hold in memory.interactions())  # in the script's order
    return mug, apple, hammer


def labels(memory):
    return {object.id: object.label for object in memory.objects()}


def rows(memory, table):
    with closing(sqlite3.connect(memory.path)) as database:
        return database.execute(f"SELECT * FROM {table} ORDER BY 1, 2, 3").fetchall()


def test_guesses_are_marked_and_never_become_names(run, named, tmp_path):
    _, apple, _ = things(named)
    assert labels(named)[apple] == "apple?"
    assert "apple?" in run("show", named.path).stdout
    for object in json.loads(named.export(tmp_path / "a.json")[0].read_text())["objects"]:
        probabilities = [guess["probability"] for guess in object["guesses"]]
        assert object["name"] is None
        assert 0 < len(probabilities) <= 5 and probabilities == sorted(probabilities, reverse=True)
    assert f"apple? (object {apple})" in named.export(tmp_path / "a.eaf")[0].read_text()
    for reference in ("Apple?", f"apple? (object {apple})"):
        assert named.ask("when", object=reference).match.id == apple


def test_words_and_photos_are_ready_and_words_need_no_torch(named, scene):
    _, apple, _ = things(named)
    program = f"""import sys, firsthand
memory = firsthand.open({str(named.path)!r})
print([memory.search(text=words)[0].id for words in ("apples", "red apple", "ripe shiny apple")])
print(memory.search(text="stapler"), "torch" in sys.modules)"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == [str([apple] * 3), "[] False"]
    assert named.search(image=scene.shot(3).picture, places=True, progress=pytest.fail)


def test_a_users_name_comes_first_and_overrules_the_looks(named):
    _, apple, hammer = things(named)
    named.rename("Anna's apple", object=hammer)
    assert [(match.id, match.score == 1) for match in named.search(text="apple")] == [(hammer, True), (apple, False)]
    named.rename("tomato", object=apple)
    named.rename(None, object=hammer)
    assert named.search(text="apple") == []


def test_guesses_follow_merges_splits_undo_rebuild_and_forget(named):
    mug, apple, _ = things(named)
    before = named.objects()
    apples_holds = [hold.id for hold in named.interactions(object=apple)]
    named.merge(objects=[mug, apple])
    assert {object.id: object.guesses for object in named.objects()}[mug] not in [object.guesses for object in before]
    new = named.split(interactions=apples_holds)
    assert labels(named)[new] == "apple?"
    named.undo()
    named.undo()
    assert named.objects() == before
    named.rebuild(named.settings().changed(rival_s=named.settings().rival_s + 0.001))
    assert named.objects() == before
    named.delete_recording(1)
    assert rows(named, "views") == rows(named, "guesses") == []


def test_a_studys_list_replaces_the_everyday_names(run, named, tmp_path):
    _, apple, hammer = things(named)
    before = named.objects()
    (tmp_path / "list.txt").write_text("Red apple\r\n\r\nred apple\r\nzebra\r\n", encoding="utf-8-sig")
    assert "Red apple?" in run("suggest", named.path, "--vocabulary", tmp_path / "list.txt").stdout
    assert (labels(named)[apple], labels(named)[hammer]) == ("Red apple?", f"object {hammer}")
    named.guess_names([])
    assert named.objects() == before


def test_look_alikes_are_told_apart_found_together_and_taught(own_memory, all_mugs):
    own_memory.guess_names()
    shown = labels(own_memory)
    assert len(set(shown.values())) == len(shown) and all("mug?" in label for label in shown.values())
    assert {match.id for match in own_memory.search(text="mug")} == set(shown)
    own_memory.rename("sample 7", object=1)
    assert all(object.guesses[0].name == "sample 7" for object in own_memory.objects() if object.id != 1)
    own_memory.undo()
    assert labels(own_memory) == shown


def test_a_stopped_run_goes_on_to_the_same_memory(own_memory, all_mugs, monkeypatch, tmp_path):
    undisturbed = firsthand.open(shutil.copy(own_memory.path, tmp_path / "undisturbed.firsthand"))
    naming.name_everything(undisturbed.path, lambda *_: None)
    view_count = len(all_mugs.sizes)

    def stop(done, _):
        if done == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(naming, "SAVED_EVERY_S", -1)
    with pytest.raises(KeyboardInterrupt):
        naming.name_everything(own_memory.path, stop)
    naming.name_everything(own_memory.path, lambda *_: None)
    assert all(rows(own_memory, table) == rows(undisturbed, table) for table in ("views", "guesses"))
    assert len(all_mugs.sizes) == 2 * view_count <= 2 * (4 * len(own_memory.objects()) + 2 * len(own_memory.places()))


def test_a_memory_without_its_video_is_named_from_its_thumbnails(own_memory, all_mugs):
    with closing(sqlite3.connect(own_memory.path)) as database, database:
        database.execute("""UPDATE files SET path = '"gone.mp4"'""")
    naming.name_everything(own_memory.path, lambda *_: None)
    assert all(object.guesses for object in own_memory.objects()) and max(all_mugs.sizes) <= 256


def test_words_work_while_the_memory_is_being_written(own_memory, all_mugs):
    with writing(own_memory.path):
        assert own_memory.search(text="mug")
        assert own_memory.search(text="cup", progress=pytest.fail)
    assert rows(own_memory, "views") == []


def test_index_names_by_default_and_says_how_to_get_names_later(run, clip, detector, tmp_path, monkeypatch):
    monkeypatch.delenv("FIRSTHAND_NO_NAMES")
    video = clip("a.mp4", 1, 4)
    path = tmp_path / "a.firsthand"
    outcomes = []
    with monkeypatch.context() as patch, models.without_downloads():
        patch.setattr(naming, "word_encoder", naming.word_encoder.__wrapped__)
        patch.setitem(models.REVISIONS, "google/siglip-base-patch16-224", "0" * 40)
        memory = firsthand.index(video, path, detector=detector, report=outcomes.append)
    assert [outcome.ok for outcome in outcomes] == [True, True] and "firsthand suggest" in outcomes[-1].message
    assert "firsthand suggest" in run("index", video, "-o", path, "--no-names").stderr
    assert memory.objects() and not any(object.guesses for object in memory.objects())
    run("index", video, "-o", path)
    assert all(object.guesses for object in memory.objects())


@pytest.mark.parametrize(
    ("text", "same"),
    [("My Knives", "knife"), ("boxes", "a box"), ("batteries", "battery"), ("cookies", "cookie"), ("shoes", "shoe")],
)
def test_plurals_and_articles_do_not_matter(text, same):
    assert plain_words(text) == plain_words(same) != plain_words("glasses") != plain_words("glass")
