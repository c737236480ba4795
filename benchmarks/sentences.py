"""Print the share of some sentences that are read rightly, and the misses.

    python benchmarks/sentences.py SENTENCES.jsonl

Each line has "text", "question" (null if the sentence must be refused), and any of "object", "place", "action", "hand",
"date", "at" and "recording". A sentence is read rightly only if all of these agree, with nothing added. The memory has
the objects, places and actions that the file names, and one recording that just holds the file's times within a
recording. Today is 2027-01-05.
"""

import argparse
import json
from datetime import date
from pathlib import Path

from firsthand import SettingError
from firsthand.base.names import name_key
from firsthand.query.sentences.filters import Calendar
from firsthand.query.sentences.mentions import NameFinder, Referent
from firsthand.query.sentences.reading import read_sentence
from firsthand.query.times import parse_days, parse_time

TODAY = date(2027, 1, 5)
ROLES = ("object", "place", "action")
# With a place as their only subject, these are the same question.
OF_A_PLACE = {"when": "visited", "sequence": "used-at"}


def comparable(case):
    """Return a question with its arguments, each in one spelling, or None for a refusal."""
    if case["question"] is None:
        return None
    values = {name: value for name, value in case.items() if value is not None and name != "text"}
    for role in values.keys() & ROLES:
        name = name_key(str(values[role]))
        values[role] = f"{role} {name}" if name.isdecimal() else name
    if values.keys() & ROLES == {"place"}:
        values["question"] = OF_A_PLACE.get(values["question"], values["question"])
    if "date" in values:
        first, last = parse_days(values["date"])
        values["date"] = f"{first}..{min(last, max(first, TODAY))}"  # nothing is recorded after today
    if "at" in values:
        values["at"] = parse_time(values["at"])
    return values


def read(text, names, calendar):
    """Return a sentence's reading in the form of a line of the file."""
    try:
        reading = read_sentence(text, names, calendar)
    except SettingError:
        return {"question": None}
    subjects = {named.role: named.name for named in (reading.subject, reading.place) if named}
    return {"question": reading.question} | subjects | reading.filters


def misses(cases):
    """Return the text, the wanted reading and the actual reading of each case that is read wrongly."""
    wanted = [comparable(case) for case in cases]
    asked = [values for values in wanted if values]
    names = NameFinder(Referent(role, values[role]) for values in asked for role in ROLES if role in values)
    times_s = [values["at"] for values in asked if isinstance(values.get("at"), int | float)]
    calendar = Calendar(TODAY, only_recording_s=max(times_s, default=0) + 1)
    actual = [comparable(read(case["text"], names, calendar)) for case in cases]
    rows = zip((case["text"] for case in cases), wanted, actual, strict=True)
    return [(text, right, found) for text, right, found in rows if right != found]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sentences", type=Path)
    lines = parser.parse_args().sentences.read_text(encoding="utf-8").splitlines()
    cases = [json.loads(line) for line in lines if line.strip()]
    missed = misses(cases)
    for text, wanted, actual in missed:
        print(f"{text}\n    wanted {wanted or 'a refusal'}\n    got    {actual or 'a refusal'}")
    right = len(cases) - len(missed)
    refused = sum(actual is None for _, _, actual in missed)
    print(f"{right} of {len(cases)} read rightly ({right / len(cases):.1%})")
    print(f"{refused} wrongly refused, {len(missed) - refused} misread")


if __name__ == "__main__":
    main()
