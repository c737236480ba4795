import json
import random
import runpy
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

import pytest
from support import ROOT

from firsthand.query.sentences.filters import Calendar
from firsthand.query.sentences.mentions import NameFinder, Referent
from firsthand.query.sentences.reading import read_sentence
from firsthand.query.sentences.words import NotUnderstoodError

LINES = (Path(__file__).parent / "development.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]
NAMES = NameFinder([Referent("object", "mug"), Referent("place", "sink"), Referent("action", "chop onion")])
TUESDAY = Calendar(date(2027, 1, 5))


def test_the_development_sentences_are_read_rightly():
    assert runpy.run_path(str(ROOT / "benchmarks" / "sentences.py"))["misses"](CASES) == []


@pytest.mark.parametrize(
    "name", ["stapler", "red mug", "mug brush", "left glove", "glue stick", "first aid kit", "can"]
)
def test_a_thing_without_a_name_is_read_as_words(name):
    reading = read_sentence(f"Where did I leave the {name} yesterday?", NAMES, TUESDAY)
    assert (reading.question, reading.subject) == ("last-left", Referent("object", name, is_exact=False))


@pytest.mark.parametrize(
    ("calendar", "at"),
    [
        (Calendar(TUESDAY.today, only_recording_s=200), 195),
        (Calendar(TUESDAY.today, only_recording_s=100), datetime(2027, 1, 5, 3, 15)),
        (Calendar(TUESDAY.today, has_dates=False), 195),
        (Calendar(TUESDAY.today, is_recorded=lambda at: at.hour == 15), datetime(2027, 1, 5, 15, 15)),
    ],
)
def test_a_bare_time_is_read_so_that_it_was_recorded(calendar, at):
    assert read_sentence("What was I doing at 3:15?", NAMES, calendar).filters == {"at": at}


def test_any_jumble_of_words_is_read_or_refused():
    rng = random.Random(0)
    odd = ["99999999999999999999", "1:2:3:4", "0.0.0", "9999 days ago", "at 99:99", "\u0663", "\u00b2", "OBJECT", "_"]
    for _ in range(1000):
        words = rng.choice(CASES)["text"].split()
        for word in [*rng.choice(CASES)["text"].split()[-rng.randint(1, 4) :], rng.choice(odd)][: rng.randint(0, 5)]:
            words.insert(rng.randint(0, len(words)), word)
        with suppress(NotUnderstoodError):
            reading = read_sentence(" ".join(words), NAMES, TUESDAY)
            assert (reading.subject is None) == (reading.question in ("sequence", "at")), words


@pytest.mark.parametrize("text", ["", "? !", "where " * 61, "x" * 501])
def test_an_empty_or_endless_text_gets_examples(text):
    with pytest.raises(NotUnderstoodError, match="Examples"):
        read_sentence(text, NAMES, TUESDAY)
