import sqlite3
from contextlib import closing

import av
import numpy as np
import pytest
from PIL import Image
from support import ONLINE, contents, during, kitchen, memory_of, observations, thing

from firsthand import PAPER, InputError, SettingError, Settings
from firsthand.base.observation import Thumbnail, feature_bytes
from firsthand.base.records import RecordedFile
from firsthand.base.spans import Interval, overlap_s
from firsthand.indexing.folding import ResumedFold, reopen
from firsthand.query.footage import footage
from firsthand.store.kinds import KINDS
from firsthand.store.reader import reading
from firsthand.store.spans import spans_of_recording
from firsthand.store.writer import writing
from firsthand.video.source import Source

PRIVATE = Interval(4.0, 8.0)
LETTER = np.random.default_rng(0).normal(size=16).astype(np.float32)


def private_minute(letter=LETTER):
    """The right hand holds one thing throughout, which looks a little different while the left holds a letter."""
    tinted = thing(0, feature=thing(0)[2] + 0.05 * letter)
    return observations(
        during(4, left=[], right=[thing(0)]),
        during(4, left=[thing(2, feature=letter / np.linalg.norm(letter))], right=[tinted]),
        during(4, left=[], right=[thing(0)]),
        during(4, left=[], right=[]),
    )


def thumbnail(time_s, content):
    return Thumbnail(time_s, None, 1.0, (0, 0, 1, 1), content)


def holds(memory):
    return [(hold.hand, hold.start_s, hold.end_s) for hold in memory.interactions()]


def test_nothing_of_the_time_is_left_in_the_file_or_comes_back_with_undo(tmp_path):
    memory = memory_of(tmp_path / "m", private_minute())
    (letter,) = memory.interactions(hand="left")
    (mug,) = memory.interactions(hand="right")
    memory.rename("secret draft", object=letter.object)
    memory.rename("secret letter", object=letter.object)
    memory.rename("mug", object=mug.object)
    memory.adjust(interaction=mug.id, end_s=13)
    memory.add_action(1, 1, 11, "drink")
    memory.delete_action(memory.add_action(1, 5, 6, "secret reading"))
    memory.add_action(1, 6, 7, "secret signing")
    with writing(memory.path) as writer:
        writer.add_thumbnails(1, [thumbnail(3.75, b"public picture"), thumbnail(4.0, b"secret picture")])
        writer.insert("views", {"recording": 1, "box": b"", "time_s": 5, "vector": b"secret view"})
        writer.insert("views", {"recording": 1, "box": b"", "time_s": 3.75, "vector": b"of the secret picture"})
        writer.execute("INSERT INTO looks VALUES ('model', 1, 0, x'00', ?)", (b"secret look",))
        writer.commit()
    assert feature_bytes(LETTER) in memory.path.read_bytes()

    memory.forget(1, *PRIVATE)
    content = memory.path.read_bytes()
    assert b"secret" not in content
    assert feature_bytes(LETTER) not in content
    assert b"public picture" in content
    assert memory.recordings()[0].gaps == (PRIVATE,)
    cut = [(hold.start_s, hold.end_s, hold.start_seen, hold.end_seen) for hold in memory.interactions()]
    assert cut == [(0, 4, False, False), (8, 13, False, True)]
    assert [object.name for object in memory.objects()] == ["mug"]
    assert [(action.start_s, action.end_s) for action in memory.actions()] == [(1, 4), (8, 11)]

    while memory.undo():
        assert not [span for span in memory.interactions() + memory.actions() if overlap_s(span, PRIVATE)]
    assert holds(memory) == [("right", 0, 4), ("right", 8, 12)]
    assert memory.actions() == []


def test_what_stays_does_not_depend_on_what_was_seen_in_the_time(tmp_path):
    left = []
    for name, letter in (("first", LETTER), ("second", LETTER[::-1])):
        memory = memory_of(tmp_path / name, private_minute(letter))
        memory.adjust(interaction=memory.interactions(hand="right")[0].id, end_s=13)
        memory.forget(1, *PRIVATE)
        memory.undo()
        with reading(memory.path) as reader:
            spans = [span for kind in KINDS.values() for span in spans_of_recording(reader, kind, 1)]
        left.append(([(span.feature, span.room, span.boxes) for span in spans], contents(memory.path)["observations"]))
    assert left[0] == left[1]


def test_a_table_that_is_added_later_is_covered(small_memory):
    with closing(sqlite3.connect(small_memory.path)) as database, database:
        database.execute("CREATE TABLE moments AS SELECT 1 recording, 5 time_s UNION SELECT 1, 9")
        database.execute("CREATE TABLE stretches AS SELECT 1 recording, 0 start_s, 5 end_s UNION SELECT 1, 8, 10")
        database.execute("CREATE TABLE summaries AS SELECT 1 recording, 'all of it' words")
    small_memory.forget(1, *PRIVATE)
    rows = contents(small_memory.path)
    assert list(rows["moments"]) == [(1, 9)]
    assert list(rows["stretches"]) == [(1, 8, 10)]
    assert not rows["summaries"]


@pytest.mark.parametrize("settings", [ONLINE, Settings()])
@pytest.mark.parametrize("forgotten", [Interval(1.1, 13.3), Interval(2.05, 2.2), Interval(25.8, 99), Interval(0, 26)])
def test_it_stays_gone_when_the_recording_is_read_or_folded_again(tmp_path, settings, forgotten):
    seen = kitchen()[:104]
    memory = memory_of(tmp_path / "m", seen, settings=settings)
    memory.forget(1, *forgotten)
    before = contents(memory.path)
    with writing(memory.path) as writer:
        reopen(writer, 1, 0.0)
        fold = ResumedFold(writer, 1)
        writer.add_thumbnails(1, [thumbnail(forgotten.start_s, b"secret picture")])
        for first in range(0, len(seen), 40):
            fold.add(seen[first : first + 40])
        fold.finish(26.0)
        writer.set_progress(1, 26.0, "complete")
        writer.commit()
    for table in ("observations", "thumbnails", "gaps"):
        assert contents(memory.path)[table] == before[table]
    for other_settings in (None, PAPER, Settings()):
        memory.rebuild(other_settings)
        assert not [span for span in memory.interactions() + memory.visits() if overlap_s(span, forgotten)]


def test_the_command_asks_first_and_refuses_what_is_no_span(small_memory, run):
    before = contents(small_memory.path)
    command = ("forget", small_memory.path, 1)
    for options in (("--from", 0), ("--to", 5), ("--from", 5, "--to", 4), ("--from", 90, "--to", 99)):
        assert run(*command, *options, "--yes").exit_code
    assert run(*command, "--from", 0, "--to", 5).exit_code  # with no answer
    with pytest.raises(SettingError):
        small_memory.forget(1, float("nan"), 5)
    assert contents(small_memory.path) == before
    assert not run(*command, "--from", 0, "--to", "0:05", "--yes").exit_code
    assert small_memory.recordings()[0].gaps == ((0, 5),)


@pytest.fixture
def filmed(tmp_path):
    """A green video with a tone, which is red and far louder from 1.45 to 2.55 s. That time is forgotten."""
    video = tmp_path / "day.mov"
    with av.open(str(video), "w") as container:
        pictures = container.add_stream("h264", 10, width=64, height=48)
        sound = container.add_stream("pcm_f32le", 8000, layout="mono")
        for number in range(50):
            frame = av.VideoFrame.from_image(Image.new("RGB", (64, 48), "red" if 15 <= number <= 25 else "green"))
            container.mux(pictures.encode(frame))
            times_s = (number + np.arange(800) / 800) / 10
            tone = np.where((times_s > 1.45) & (times_s < 2.55), 0.9, 0.1) * np.sin(2000 * times_s)
            block = av.AudioFrame.from_ndarray(tone[None].astype(np.float32), "flt", "mono")
            block.sample_rate = 8000
            block.pts = 800 * number
            container.mux(sound.encode(block))
        container.mux(pictures.encode())
    memory = memory_of(tmp_path / "m", observations(during(5, right=[thing(0)])))
    with writing(memory.path) as writer:
        writer.set_files(1, [RecordedFile(str(video), Source([video]).fingerprints[0], 0, 5.0)])
        writer.commit()
    memory.forget(1, 1.45, 2.55)
    memory.add(1, 1, 3, hand="left", to=1)  # so that a clip and an episode run through it
    return memory


@pytest.mark.parametrize("format", ["mp4", "clips", "lerobot"])
def test_no_export_shows_or_plays_the_time(filmed, tmp_path, format):
    if format == "lerobot":
        pytest.importorskip("pyarrow")
    written = filmed.export(tmp_path / ("out.mp4" if format == "mp4" else "out"), format, object=1)
    colours = []
    for path in (path for path in written if path.suffix == ".mp4"):
        with av.open(str(path)) as container:
            colours += [np.median(frame.to_ndarray(format="rgb24"), (0, 1)) for frame in container.decode(video=0)]
        if format != "lerobot":
            with av.open(str(path)) as container:
                samples = np.hstack([block.to_ndarray() for block in container.decode(audio=0)])
            assert 0.03 < np.abs(samples).max() < 0.25
    assert any(green > 80 for _, green, _ in colours)
    assert not any(red > 200 and green < 60 for red, green, _ in colours)


def test_no_picture_is_given_of_the_time(filmed):
    video = footage(filmed.recordings()[0])
    with pytest.raises(InputError, match="forgotten"):
        video.picture_at(2.0)
    assert not np.asarray(video.picture_at(2.56)).any()  # that frame began in it
    assert np.asarray(video.picture_at(2.6)).any()
    assert video.browser_type(0) is None
