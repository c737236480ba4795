import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, date, datetime

import pytest

from firsthand import ModelError, SettingError
from firsthand.query.search.matching import Search
from firsthand.query.sentences.ask import answer_sentence, today_of


@pytest.fixture
def named(small_memory):
    small_memory.rename("mug", object=1)
    small_memory.rename("knife", object=2)
    small_memory.rename("sink", place=2)
    small_memory.add_action(1, 0, 5, "carry tea")
    small_memory.add_action(1, 5, 12, "chop")
    return small_memory


@pytest.mark.parametrize(
    ("sentence", "question", "arguments", "words"),
    [
        ("Where did I leave the mug?", "last-left", {"object": "mug"}, "put down the mug at place 3, at 0:28.0"),
        ("Did I leave the mug at the sink?", "left", {"object": "mug", "place": "sink"}, "at the sink, at 0:10.0"),
        ("Where did I get the knife from?", "taken", {"object": "knife"}, "picked up the knife at the sink"),
        ("How long did I use the mug?", "when", {"object": "mug"}, "twice, for 13.0 s in all"),
        ("How often did my left hand hold the mug?", "when", {"object": "mug", "hand": "left"}, "once, for 3.0 s"),
        ("How long was I chopping?", "when", {"action": "chop"}, '"chop" once, for 7.0 s'),
        ("When was I at the sink?", "visited", {"place": "sink"}, "were at the sink once, for 14.0 s"),
        ("Where did I use the mug?", "where", {"object": "mug"}, "at the sink (6.0 s), place 1"),
        ("What did I use with the mug?", "with", {"object": "mug"}, "you used the knife"),
        ("What came after the mug?", "after", {"object": "mug"}, "came object 3"),
        ("What did I do before chopping?", "before", {"action": "chop"}, 'came "carry tea"'),
        ("What did I use at the sink?", "used-at", {"place": "sink"}, "the mug, the knife and object 3"),
        ("What did I use to chop?", "during", {"action": "chop"}, "the mug and the knife"),
        ("What was I doing at 0:07?", "at", {"at": 7}, "the knife in the left hand, were at the sink"),
        ("What did I use most?", "sequence", {}, "the mug most: twice"),
        ("What did I use before the knife?", "before", {"object": "knife"}, "Nothing like that"),
    ],
)
def test_a_sentence_gives_its_question_s_answer_and_a_reply(named, sentence, question, arguments, words):
    answer = named.ask(sentence)
    assert answer.plain() == named.ask(question, **arguments).plain()
    assert answer.reply.reading.startswith(question) and words in answer.reply.text


def test_the_command_prints_the_reply_or_the_same_json_or_examples(run, named):
    printed = run("ask", named.path, "Where is my mug?").stdout
    assert printed.startswith('Read as: last-left, object "mug"\nYou last put down the mug')
    as_question = run("ask", named.path, "last-left", "--object", "mug", "--json")
    assert json.loads(run("ask", named.path, "Where is my mug?", "--json").stdout) == json.loads(as_question.stdout)
    refused = run("ask", named.path, "Why is my mug blue?")
    assert refused.exit_code and "Where did I leave the mug?" in refused.stderr and not refused.stdout


def test_doubts_are_stated(named):
    assert "already in the right hand" in named.ask("Where did I first pick up the mug?").reply.doubts[0]
    named.rename("mug", object=3)
    with closing(sqlite3.connect(named.path)) as database, database:
        database.execute("UPDATE interactions SET confidence = 0.2")
    doubts = " ".join(named.ask("Where is the mug?").reply.doubts)
    assert "objects 1 and 3" in doubts and "confidence 0.20" in doubts


def test_a_guess_is_marked_as_one(named, monkeypatch):
    monkeypatch.setattr("firsthand.query.search.subjects.meant_by", lambda *_: {3: 0.8})
    monkeypatch.setattr("firsthand.store.reader.Reader.guessed_labels", lambda *_: {3: "sponge?"})
    assert named.ask("Where is the sponge?").reply.doubts == ['It is a guess that "sponge" is object 3.']
    assert "sponge? (object 3)" in named.ask("What came after the mug?").reply.text


def test_a_thing_that_was_never_held_has_no_results_even_without_the_model(named, monkeypatch):
    def fail(*_):
        raise ModelError("no network")

    monkeypatch.setattr("firsthand.query.search.subjects.meant_by", fail)
    answer = named.ask("Where is the stapler?")
    assert answer.results == [] and "no object like" in answer.reply.text and "no network" in answer.reply.doubts[0]


def test_options_narrow_a_sentence_but_may_not_contradict_it(named):
    assert len(named.ask("When did I use the mug?", hand="left").results) == 1
    for options in ({"hand": "left"}, {"object": 2}):
        with pytest.raises(SettingError, match="sentence"):
            named.ask("When did my right hand hold the mug?", **options)


@pytest.mark.parametrize(
    ("started", "today"),
    [("2026-05-01 09:00-08:00", 1), ("2026-05-01 09:00+13:00", 2), ("2026-05-01 09:00", 1), ("2026-05-02 08:00", 2)],
)
def test_today_is_the_cameras_day(named, started, today):
    now = datetime(2026, 5, 1, 22, 0, tzinfo=UTC)
    named.set_start(1, started)
    assert today_of(named.recordings(), now) == date(2026, 5, today)
    answer = answer_sentence(Search(named.path), "What did I use today?", now)
    assert bool(answer.results) == started.startswith(f"2026-05-0{today}")


def test_a_sentence_about_a_named_thing_loads_no_model(named):
    code = (
        "import sys, firsthand; firsthand.open(sys.argv[1]).ask('Where is my mug?'); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, named.path], check=False).returncode == 0
