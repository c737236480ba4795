"""The question files, Q1.json to Q8.json: pandas' columns as released, or a list of rows."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from firsthand.base.errors import InputError
from firsthand.base.geometry import area, clipped
from firsthand.base.times import seconds
from firsthand.evaluation.amb.json_files import MALFORMED, cause_of, read_json
from firsthand.evaluation.amb.questions.question import (
    OPTIONS,
    TEMPLATES,
    AmbQuestion,
    Crop,
    Named,
    QuestionRecord,
    StatedTimes,
    Unscored,
    minutes_and_seconds,
)

COLUMNS = ("id", "video_id", "question", "question_image", "answers", "correct")
OPTION_KEYS = [str(number) for number in range(1, OPTIONS + 1)]
BOX_MARGIN = 0.05  # by which a box may reach outside the picture
# The properties that a template's text must give.
READ_FROM_TEXT = {"Q2": ("hand", "time_s"), "Q3": ("hand", "time_s"), "Q4": ("asks_where_left",)}


def read_questions(folder: Path) -> tuple[list[QuestionRecord], list[Unscored]]:
    """Return the questions that can be read, and the cause for each that cannot."""
    files = {template: folder / f"{template}.json" for template in TEMPLATES}
    files = {template: file for template, file in files.items() if file.exists()}
    if not files:
        raise InputError(f"{folder}: not a folder with any of the question files Q1.json to Q8.json")
    records: dict[tuple[str, str], QuestionRecord] = {}
    unscored = []
    for template, file in files.items():
        for number, row in enumerate(_read_rows(file), 1):
            try:
                record = _parse_row(template, row)
                if (template, record.id) in records:
                    raise ValueError("an earlier question has this id")
                records[template, record.id] = record
            except MALFORMED as error:
                id = row.get("id") if isinstance(row, dict) else None
                name = id or f"question {number}"
                unscored.append(Unscored(f"{file.name}, {name}", cause_of(error), 1))
    return list(records.values()), unscored


def as_columns(records: Iterable[QuestionRecord]) -> str:
    """Return the text of a question file, laid out as the released ones are."""
    columns: dict[str, dict[int, Any]] = {name: {} for name in COLUMNS}
    for index, (id, video, question, correct) in enumerate(records):
        subjects = [question.subject] if question.subject else []
        row = id, video, question.text, _things_as_json(subjects), _answers_as_json(question), correct + 1
        for name, value in zip(COLUMNS, row, strict=True):
            columns[name][index] = value
    return json.dumps(columns)


def _read_rows(file: Path) -> list[Any]:
    table = read_json(file)
    if isinstance(table, list):
        return table
    if not isinstance(table, dict) or not table or not all(isinstance(column, dict) for column in table.values()):
        raise InputError(f"{file}: neither a list of questions nor the columns {', '.join(COLUMNS)}")
    row_keys = dict.fromkeys(key for column in table.values() for key in column)
    return [{name: column[key] for name, column in table.items() if key in column} for key in row_keys]


def _parse_row(template: str, row: dict[str, Any]) -> QuestionRecord:
    """Return the row's question, or raise one of the `MALFORMED` errors."""
    cells = {name: value for name, value in row.items() if value not in (None, "")}
    text = " ".join(cells["question"].split())
    correct = str(cells["correct"]).strip().removesuffix(".0")
    if sorted(cells["answers"].keys()) != OPTION_KEYS or correct not in OPTION_KEYS:
        raise ValueError(f'it needs the answers "1" to "{OPTIONS}", and one of those numbers as correct')

    subject = None
    if TEMPLATES[template].subject:
        subject, *further_subjects = _parse_things(cells["question_image"])
        if further_subjects:
            raise ValueError("it asks about several things")
    answers = [cells["answers"][key] for key in OPTION_KEYS]
    if TEMPLATES[template].answer:
        question = AmbQuestion(template, text, subject, options=tuple(map(_parse_things, answers)))
    else:
        question = AmbQuestion(template, text, subject, times=tuple(map(_parse_times, answers)))
    if len({*question.options, *question.times}) == 1:
        raise ValueError("its answers are all the same; sorting the file's keys does that to a sequence")

    # Reading these now makes a text that lacks them a malformed question, and not a failed method.
    for name in READ_FROM_TEXT.get(template, ()):
        getattr(question, name)
    return QuestionRecord(str(cells["id"]), str(cells["video_id"]).strip(), question, OPTION_KEYS.index(correct))


def _parse_things(value: Any) -> tuple[Named, ...]:
    """Read {name: crops}, or a list of those, which a sequence needs if a name comes twice in it."""
    groups = value if isinstance(value, list) else [value]
    things = tuple(Named(name, tuple(map(_parse_crop, crops))) for group in groups for name, crops in group.items())
    if not things or not all(thing.crops for thing in things):
        raise ValueError("its subject or an answer has no crops")
    return things


def _parse_crop(value: Any) -> Crop:
    match value:
        case [int() | float() as frame, [_, _, _, _] as corners] if frame >= 1 and frame == int(frame):
            if all(-BOX_MARGIN <= corner <= 1 + BOX_MARGIN for corner in corners):
                box = clipped(corners)
                if area(box):
                    return Crop(int(frame), box)
    raise ValueError(f"{str(value)[:80]} is not a crop: [frame from 1, [x0, y0, x1, y1] in 0..1]")


def _parse_times(value: Any) -> tuple[StatedTimes, ...]:
    times = tuple((seconds(str(start)), seconds(str(end))) for start, end in value)
    if not times or any(end_s < start_s for start_s, end_s in times):
        raise ValueError("an answer has no times, or one that ends before it starts")
    return times


def _things_as_json(things: Iterable[Named]) -> dict[str, Any]:
    return {thing.name: [_crop_as_json(crop) for crop in thing.crops] for thing in things}


def _crop_as_json(crop: Crop) -> list[Any]:
    return [crop.frame, [round(corner, 4) for corner in crop.box]]


def _answers_as_json(question: AmbQuestion[Named]) -> dict[str, Any]:
    answers: list[Any]
    if question.times:
        answers = [[list(map(minutes_and_seconds, times)) for times in option] for option in question.times]
    else:
        answers = [_things_as_json(option) for option in question.options]
    return dict(zip(OPTION_KEYS, answers, strict=True))
