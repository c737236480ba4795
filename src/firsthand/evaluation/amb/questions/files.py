"""The question files, Q1.json to Q8.json: pandas' columns as released, or a list of records."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from firsthand.base.errors import InputError
from firsthand.base.geometry import area, clipped
from firsthand.base.spans import Interval
from firsthand.base.tables.files import read_bytes
from firsthand.base.times import seconds
from firsthand.evaluation.amb.questions.question import (
    OPTIONS,
    TEMPLATES,
    Crop,
    Entry,
    Named,
    Problem,
    Question,
    minutes,
)

COLUMNS = ("id", "video_id", "question", "question_image", "answers", "correct")
NUMBERS = [str(number + 1) for number in range(OPTIONS)]
BOX_MARGIN = 0.05
MALFORMED = (ValueError, TypeError, KeyError, AttributeError, OverflowError)


def read_questions(folder: Path) -> tuple[list[Entry], list[Problem]]:
    """All that can be read, and what could not."""
    files = {template: file for template in TEMPLATES if (file := folder / f"{template}.json").exists()}
    if not files:
        raise InputError(f"{folder}: not a folder with any of the question files Q1.json to Q8.json")
    entries, problems = dict[tuple[str, str], Entry](), list[Problem]()
    for template, file in files.items():
        for number, record in enumerate(_records(file), 1):
            try:
                entry = _entry(template, record)
                if entries.setdefault((template, entry.id), entry) is not entry:
                    raise ValueError("an earlier question has this id")
            except MALFORMED as error:
                id = record.get("id") if isinstance(record, dict) else None
                problems.append(Problem(f"{file.name}, {id or f'question {number}'}", cause_of(error), 1))
    return list(entries.values()), problems


def as_columns(entries: Iterable[Entry]) -> str:
    rows = [
        (id, video, one.text, _plain([one.subject] if one.subject else []), _answers(one), correct + 1)
        for id, video, one, correct in entries
    ]
    return json.dumps({name: dict(enumerate(row[index] for row in rows)) for index, name in enumerate(COLUMNS)})


def read_json(file: Path) -> Any:
    try:
        return json.loads(read_bytes(file))
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not JSON: {error}") from error


def cause_of(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it has no {error}"
    return str(error) if isinstance(error, ValueError) else f"it is not laid out as expected ({error})"


def _records(file: Path) -> list[Any]:
    table = read_json(file)
    if isinstance(table, list):
        return table
    if not isinstance(table, dict) or not table or not all(isinstance(column, dict) for column in table.values()):
        raise InputError(f"{file}: neither a list of questions nor the columns {', '.join(COLUMNS)}")
    rows = dict.fromkeys(row for column in table.values() for row in column)
    return [{name: column[row] for name, column in table.items() if row in column} for row in rows]


def _entry(template: str, record: dict[str, Any]) -> Entry:
    given = {name: value for name, value in record.items() if value not in (None, "")}
    text, correct = " ".join(given["question"].split()), str(given["correct"]).strip().removesuffix(".0")
    if sorted(given["answers"].keys()) != NUMBERS or correct not in NUMBERS:
        raise ValueError(f'it needs the answers "1" to "{OPTIONS}", and one of those numbers as correct')
    subjects = _things(given["question_image"]) if TEMPLATES[template].subject else (None,)
    if len(subjects) > 1:
        raise ValueError("it asks about several things")
    answers = [given["answers"][number] for number in NUMBERS]
    if TEMPLATES[template].answer:
        question = Question(template, text, subjects[0], options=tuple(map(_things, answers)))
    else:
        question = Question(template, text, subjects[0], times=tuple(map(_times, answers)))
    if len({*question.options, *question.times}) == 1:
        raise ValueError("its answers are all the same; sorting the file's keys does that to a sequence")
    # Reading these now makes a text that lacks them a malformed question, and not a failed method.
    for word in {"Q2": ("hand", "time_s"), "Q3": ("hand", "time_s"), "Q4": ("asks_where_left",)}.get(template, ()):
        getattr(question, word)
    return Entry(str(given["id"]), str(given["video_id"]).strip(), question, NUMBERS.index(correct))


def _things(value: Any) -> tuple[Named, ...]:
    """{name: crops}, or a list of those, as a sequence needs in which a name comes twice."""
    groups = value if isinstance(value, list) else [value]
    things = tuple(Named(name, tuple(map(_crop, crops))) for group in groups for name, crops in group.items())
    if not things or not all(one.crops for one in things):
        raise ValueError("its subject or an answer has no crops")
    return things


def _crop(value: Any) -> Crop:
    match value:
        case [int() | float() as frame, [_, _, _, _] as corners] if frame >= 1 and frame == int(frame):
            if all(-BOX_MARGIN <= one <= 1 + BOX_MARGIN for one in corners) and area(box := clipped(corners)):
                return Crop(int(frame), box)
    raise ValueError(f"{str(value)[:80]} is not a crop: [frame from 1, [x0, y0, x1, y1] in 0..1]")


def _times(value: Any) -> tuple[Interval, ...]:
    times = tuple((seconds(str(start)), seconds(str(end))) for start, end in value)
    if not times or any(end_s < start_s for start_s, end_s in times):
        raise ValueError("an answer has no times, or one that ends before it starts")
    return times


def _plain(things: Iterable[Named]) -> dict[str, Any]:
    return {name: [(frame, [round(one, 4) for one in box]) for frame, box in crops] for name, crops in things}


def _answers(question: Question[Named]) -> dict[str, Any]:
    times = [[list(map(minutes, one)) for one in option] for option in question.times]
    return dict(zip(NUMBERS, times or map(_plain, question.options), strict=True))
