import json
import sqlite3
from contextlib import closing

import pytest
from PIL import Image
from support import noise

import firsthand
from firsthand import InputError, Photo, SettingError, VideoBox
from firsthand.perception.thumbnails import cropped
from firsthand.store.writer import writing


def test_a_photo_finds_its_object_however_it_is_given(own_memory, scene, held, tmp_path):
    for object, time_s, *box in held:
        assert own_memory.ask("when", image=cropped(scene.shot(time_s).picture, box)).match.id == object
    picture = scene.shot(time_s).picture
    file = tmp_path / "a.png"
    picture.save(file)
    pixels = [value * length for value, length in zip(box, picture.size * 2, strict=True)]
    for image in (Photo(file, box), Photo(file.read_bytes(), pixels), [Photo(picture, box), noise(1)[0]]):
        assert own_memory.search(image=image)[0].id == object


def test_a_thing_never_seen_gets_no_match(run, own_memory, tmp_path):
    noise(1)[0].save(tmp_path / "a.png")
    answer = json.loads(run("ask", own_memory.path, "when", "--image", tmp_path / "a.png", "--json").stdout)
    assert (answer["match"], answer["results"]) == (None, [])
    assert "No match" in run("ask", own_memory.path, "where", "--image", tmp_path / "a.png").stdout


def test_a_box_in_the_video_finds_a_thing_that_is_held_or_lies_about(run, own_memory, held):
    object, time_s, *box = held[0]
    printed = run("ask", own_memory.path, "when", "--frame", f"1@{time_s}", "--box", ",".join(map(str, box)), "--json")
    assert json.loads(printed.stdout)["match"] == {"object": object, "name": None, "score": 1.0}
    own_memory.delete(interaction=own_memory.interactions()[0].id)
    match = own_memory.ask("when", image=VideoBox(None, time_s, box)).match
    assert match.id == object and match.score < 1


def test_a_frame_finds_its_place(own_memory, scene):
    for visit in own_memory.visits():
        picture = scene.shot((visit.start_s + visit.end_s) / 2).picture
        assert own_memory.ask("visited", image=picture).match.id == visit.place


def test_a_search_follows_corrections_and_embeds_only_once(own_memory, scene, held):
    object, time_s, *box = held[0]
    other = next(id for id, *_ in held if id != object)
    photo = Photo(scene.shot(time_s).picture, box)
    steps = []
    assert own_memory.search(image=photo, progress=lambda *count: steps.append(count))[0].id == object and steps
    own_memory.merge(objects=[other, object])
    own_memory.rebuild()
    for memory in (own_memory, firsthand.open(own_memory.path)):
        assert memory.search(image=photo, progress=pytest.fail)[0].id == other


def test_a_search_works_while_the_memory_is_being_written(own_memory, scene, held):
    object, time_s, *box = held[0]
    with writing(own_memory.path):
        assert own_memory.search(image=Photo(scene.shot(time_s).picture, box))[0].id == object
    with closing(sqlite3.connect(own_memory.path)) as database:
        assert not database.execute("SELECT * FROM looks").fetchall()


def test_a_memory_without_pictures_matches_nothing(small_memory):
    assert small_memory.search(image=noise(1)[0]) == []


def test_words_find_an_object_and_names_are_only_suggested(own_memory):
    """The memory was made without names, so the first search looks at its objects."""
    mug, _, apple, hammer = dict.fromkeys(hold.object for hold in own_memory.interactions())  # in the script's order
    matched = [own_memory.ask("when", text=words).match.id for words in ("mug", "Apple", "a hammer")]
    assert matched == [mug, apple, hammer]
    assert own_memory.ask("when", text="giraffe").match is None
    own_memory.rename("mine", object=1)
    suggested = {(suggestion.kind, suggestion.id) for suggestion in own_memory.suggest_names()}
    assert suggested and ("object", 1) not in suggested
    assert [object.name for object in own_memory.objects() if object.name] == ["mine"]


@pytest.mark.parametrize(
    ("image", "error", "cause"),
    [
        (b"not a picture", InputError, "the photo: not a readable image"),
        ("gone.jpg", InputError, "gone.jpg: No such file"),
        (Photo(Image.new("RGB", (9, 9)), (0.5, 0.5, 0.2, 0.9)), SettingError, "no box"),
        (VideoBox(1, 999, (0, 0, 1, 1)), SettingError, "outside"),
        (VideoBox(1, 1, (0, 0.9, 0.1, 1)), InputError, "No such file"),
        ([], SettingError, "1 to 32"),
    ],
)
def test_a_bad_photo_says_why(small_memory, image, error, cause):
    with pytest.raises(error, match=cause):
        small_memory.search(image=image)


def test_a_damaged_thumbnail_is_passed_over_and_damaged_vectors_are_named(run, own_memory, scene, held, tmp_path):
    def damage(statement, *values):
        with closing(sqlite3.connect(own_memory.path)) as database, database:
            database.execute(statement, values)

    object, time_s, *box = held[0]
    photo = Photo(scene.shot(time_s).picture, box)
    damage("UPDATE thumbnails SET jpeg = substr(jpeg, 9) WHERE jpeg = ?", own_memory.object_picture(object))
    assert run("report", own_memory.path, "-o", tmp_path / "a.html").exit_code == 0
    assert own_memory.search(image=photo)[0].id == object
    damage("UPDATE looks SET vectors = x'0102'")
    with pytest.raises(firsthand.MemoryFileError, match="damaged"):
        firsthand.open(own_memory.path).search(image=photo)
