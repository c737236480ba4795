import sqlite3
from contextlib import closing

import pytest

import firsthand
from firsthand import Photo
from firsthand.query.search import matching, mean_views
from firsthand.query.search.views import ViewVectors


@pytest.fixture
def large(monkeypatch):
    """The scene's memory counts as large: its means are kept, and a photo meets the views of only some objects."""
    monkeypatch.setattr(mean_views, "WORTH_KEEPING", 0)
    monkeypatch.setattr(matching, "MOST_SPANS", 3)
    owners_read = []
    original_read = ViewVectors.read

    def noting_read(views, owners, progress):
        owners_read.extend(owners)
        return original_read(views, owners, progress)

    monkeypatch.setattr(ViewVectors, "read", noting_read)
    return owners_read


def kept_means(memory):
    with closing(sqlite3.connect(memory.path)) as database:
        return database.execute("SELECT vectors FROM looks WHERE start_s < 0").fetchall()


def test_a_large_memory_gives_the_same_match_from_the_views_of_a_few(own_memory, scene, held, request):
    photos = [Photo(scene.shot(time_s).picture, box) for _, time_s, *box in held]
    expected = [own_memory.search(image=photo)[0] for photo in photos]
    read = request.getfixturevalue("large")
    firsthand.open(own_memory.path).search(image=photos[0])
    for photo, match in zip(photos, expected, strict=True):
        read.clear()
        found = firsthand.open(own_memory.path).search(image=photo)[0]
        assert (found.id, found.score) == (match.id, pytest.approx(match.score))
        assert len(read) < len(own_memory.objects())


def test_kept_means_follow_corrections_survive_damage_and_go_with_a_recording(own_memory, scene, held, large):
    object, time_s, *box = held[0]
    photo = Photo(scene.shot(time_s).picture, box)
    own_memory.search(image=photo)
    before = kept_means(own_memory)
    other = next(id for id, *_ in held if id != object)
    mine = [hold.id for hold in own_memory.interactions(object=object)]
    others = [hold.id for hold in own_memory.interactions(object=other)]
    own_memory.split(interactions=others, to=object)
    moved = own_memory.split(interactions=mine)
    assert firsthand.open(own_memory.path).search(image=photo)[0].id == moved
    assert len(before) == 1 and kept_means(own_memory) != before
    with closing(sqlite3.connect(own_memory.path)) as database, database:
        database.execute("UPDATE looks SET vectors = x'0102' WHERE start_s < 0")
        database.execute("INSERT INTO recordings VALUES (2, 1, 'complete', NULL)")
    assert firsthand.open(own_memory.path).search(image=photo)[0].id == moved
    settings = own_memory.settings()
    own_memory.rebuild(settings.changed(rival_s=settings.rival_s + 0.001))  # with its own settings, nothing is done
    assert not kept_means(own_memory)
    assert own_memory.search(image=photo)[0].id == moved and kept_means(own_memory)
    own_memory.delete_recording(2)
    assert not kept_means(own_memory)


def test_a_filter_is_applied_before_the_nearest_are_chosen(own_memory, scene, held, large, clip, detector, monkeypatch):
    firsthand.index(clip("again.mp4", 2, 4), own_memory.path, detector=detector)
    twin = own_memory.split(interactions=[hold.id for hold in own_memory.interactions(recording=2)])
    first_hold = own_memory.interactions()[0]
    object = first_hold.object
    time_s, *box = first_hold.boxes[4]
    monkeypatch.setattr(matching, "MOST_SPANS", len(own_memory.interactions(object=object)))
    photo = Photo(scene.shot(time_s).picture, box)
    assert [own_memory.ask("when", image=photo, recording=id).match.id for id in (1, 2)] == [object, twin]
