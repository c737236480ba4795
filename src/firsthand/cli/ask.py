"""The commands that ask a memory."""

import sys
from dataclasses import asdict
from functools import partial
from hashlib import sha256
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import firsthand
from firsthand.base.errors import SettingError
from firsthand.base.outputs import make_folder, save_file
from firsthand.base.times import seconds
from firsthand.cli.options import (
    PATH,
    date_option,
    hand_option,
    json_option,
    memory_argument,
    overwrite_option,
    recordings_option,
    tags_option,
    vocabulary_option,
)
from firsthand.cli.show import unseen_ends
from firsthand.cli.terminal import print_json, print_picture, print_table, printable, progress_bar, say
from firsthand.query.times import clock

if TYPE_CHECKING:
    from firsthand import Answer, Match, Photo, Result, VideoBox
    from firsthand.query.questions.answers import Reply

FIRST_ROWS = 50
ALTERNATIVES_NAMED = 3


class _CommandListingQuestions(click.Command):
    """Ends its help with the questions that the library answers."""

    def format_epilog(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        from firsthand.query.questions.rules import QUESTIONS

        with formatter.section("Questions"):
            formatter.write_dl([(name, question.description) for name, question in QUESTIONS.items()])


@click.command(cls=_CommandListingQuestions)
@memory_argument
@click.argument("question")
@click.option("--object", metavar="ID_OR_NAME", help="The object to ask about. A name may be in any letter case.")
@click.option(
    "--place", metavar="ID_OR_NAME", help="The place to ask about. Beside another subject, only what happened there."
)
@click.option("--action", metavar="LABEL", help="The action to ask about.")
@click.option(
    "--image",
    "images",
    multiple=True,
    type=PATH,
    metavar="FILE",
    help="A photo of the thing to ask about. Repeat it for up to 32 photos of one thing.",
)
@click.option(
    "--frame", metavar="[RECORDING@]TIME", help="A moment of the video that shows the thing, such as 1:15 or 2@1:15."
)
@click.option(
    "--box",
    "boxes",
    multiple=True,
    metavar="X0,Y0,X1,Y1",
    help="Where the thing is in the picture, in 0..1 or in pixels. Give one for each --image and then for --frame.",
)
@click.option(
    "--text",
    metavar="WORDS",
    help='Describe the thing, such as "red mug".',
)
@hand_option
@click.option(
    "--at",
    metavar="TIME",
    help='A time in one recording, as seconds or 1:15.5, or a date and time: "2026-05-01 14:03".',
)
@recordings_option
@tags_option
@date_option
@click.option("--pictures", type=PATH, metavar="DIR", help="Save a picture of each result in DIR.")
@overwrite_option
@click.option("--all", "all_rows", is_flag=True, help=f"Print every row, not the first {FIRST_ROWS}.")
@json_option
def ask(
    path: Path,
    question: str,
    images: tuple[Path, ...],
    frame: str | None,
    boxes: tuple[str, ...],
    pictures: Path | None,
    overwrite: bool,
    all_rows: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Ask about an object, a place or a time.

    QUESTION is a sentence in quotes, such as "Where did I leave the mug?", or one of the names below. After a name, say
    what it is about with one of --object, --place, --action, --image, --frame and --text.
    """
    memory = firsthand.open(path)
    photos = _photos(images, frame, boxes)
    is_search = bool(photos or options["text"])
    if is_search or " " in question:  # a sentence may need a search too
        with progress_bar() as advance:
            answer = memory.ask(question, image=photos or None, progress=partial(advance, "first search"), **options)
    else:
        answer = memory.ask(question, **options)

    picture_files = _save_pictures(answer, pictures, overwrite, [path, *images]) if pictures else []
    if answer.undated_recordings and (as_json or not answer.reply):
        ids = ", ".join(map(str, answer.undated_recordings))
        say(f"Left out for want of a date: recording {ids}. `firsthand tag --started` gives a recording one.")
    if as_json:
        if answer.reply:
            say(f"Read as: {answer.reply.reading}")
        plain = answer.plain()
        for result, file in zip(plain["results"], picture_files, strict=False):
            result["picture"] = file
        print_json(plain)
    elif answer.reply:
        _print_reply(answer.reply)
        if len(answer.results) > 1 or picture_files:
            click.echo()
            _print_results(answer, picture_files, None if all_rows else FIRST_ROWS)
    elif is_search and answer.match is None:
        click.echo("No match: the memory holds nothing like it.")
    else:
        _print_answer(answer, picture_files, None if all_rows else FIRST_ROWS)


@click.command()
@memory_argument
@vocabulary_option
@json_option
def suggest(path: Path, vocabulary: list[str] | None, as_json: bool) -> None:
    """Guess names for unnamed objects and places, and list them.

    It looks at whatever has no guess yet: in the videos or, where they are gone, in the stored pictures. The memory
    keeps the guesses, and nothing is renamed.
    """
    memory = firsthand.open(path)
    with progress_bar() as advance:
        show_progress = partial(advance, "looking")
        if vocabulary is not None:
            memory.guess_names(vocabulary, show_progress)
        suggestions = memory.suggest_names(show_progress)
    if as_json:
        print_json([asdict(suggestion) for suggestion in suggestions])
    elif suggestions:
        rows = [[f"{suggestion.kind} {suggestion.id}", f"{suggestion.suggested_name}?"] for suggestion in suggestions]
        print_table([["", "suggestion"], *rows])
    else:
        click.echo("No suggestions.")


def _photos(images: tuple[Path, ...], frame: str | None, boxes: tuple[str, ...]) -> "list[Photo | VideoBox]":
    """Return what --image, --frame and --box show of the subject."""
    count = len(images) + bool(frame)
    if boxes and len(boxes) != count:
        raise SettingError("give one --box for each --image or --frame, or none")
    corners = [_parse_box(box) for box in boxes] or [None] * count
    photos: list[Photo | VideoBox] = list(map(firsthand.Photo, images, corners))
    if frame:
        recording, _, time = frame.rpartition("@")
        photos.append(firsthand.VideoBox(recording or None, seconds(time), corners[-1]))
    return photos


def _parse_box(box: str) -> list[float] | None:
    """Return the numbers of a box. An empty one is None, which stands for the whole picture."""
    numbers = box.strip("[]() ").replace(",", " ").split()
    try:
        return [float(number) for number in numbers] or None
    except ValueError:
        raise SettingError("a box is four numbers, such as 0.2,0.3,0.5,0.7") from None


def _save_pictures(answer: "Answer", folder: Path, overwrite: bool, inputs: list[Path]) -> list[str | None]:
    """Save each result's picture in `folder`, and return its file, or None where it has no picture."""
    make_folder(folder)
    files: list[str | None] = []
    for result in answer.results:
        jpeg = result.picture()
        if not jpeg:
            files.append(None)
            continue
        digest = sha256(jpeg).hexdigest()[:6]  # in the name, so that no other picture is overwritten
        file = folder / f"r{result.recording}-{result.start_s:08.1f}s-{digest}.jpg"
        if not _has_content(file, jpeg):
            save_file(file, jpeg, overwrite=overwrite, inputs=inputs)
        files.append(str(file))
    return files


def _has_content(file: Path, content: bytes) -> bool:
    try:
        return file.read_bytes() == content
    except OSError:
        return False


def _print_reply(reply: "Reply") -> None:
    click.secho(printable(f"Read as: {reply.reading}"), dim=True)
    click.secho(printable(reply.text), bold=True)
    for doubt in reply.doubts:
        click.echo(printable(doubt))
    jpeg = reply.result.picture() if reply.result and sys.stdout.isatty() else None
    if jpeg:
        print_picture(jpeg)


def _print_answer(answer: "Answer", picture_files: list[str | None], most_rows: int | None) -> None:
    """Print what was matched, and the results."""
    if answer.match:
        click.secho(printable(_heading(answer.match, answer.alternatives)), bold=True)
    if answer.results:
        _print_results(answer, picture_files, most_rows)
    else:
        click.echo("Nothing found.")


def _print_results(answer: "Answer", picture_files: list[str | None], most_rows: int | None) -> None:
    """Print the results without their empty columns, and the totals."""
    shown = zip_longest(answer.results[:most_rows], picture_files[:most_rows])
    rows = [_cells(answer.question, result) | {"picture": file} for result, file in shown]
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    cells = [[row[column] or "-" for column in columns] for row in rows]
    print_table([columns, *cells])
    if len(rows) < len(answer.results):
        click.echo(f"  ... {len(rows)} of {len(answer.results)} (--all)")

    if any(total.times > 1 for total in answer.totals):
        totals = [[total.shown_name, total.times, clock(total.seconds)] for total in answer.totals[:most_rows]]
        click.echo()
        print_table([["in all", "times", "for"], *totals])


def _heading(match: "Match", alternatives: "list[Match]") -> str:
    heading = match.shown_name
    if match.score < 1:
        heading += f" (score {match.score:.2f})"
    if alternatives:
        named = [f"{other.shown_name} ({other.score:.2f})" for other in alternatives[:ALTERNATIVES_NAMED]]
        heading += f"; also like {', '.join(named)}"
    return heading


def _cells(question: str, result: "Result") -> dict[str, object]:
    """Return a result's row, by the columns' titles."""
    cells: dict[str, object] = {
        "recording": result.recording,
        "from": clock(result.start_s),
        "to": clock(result.end_s),
        "began at": f"{result.started_at:%Y-%m-%d %H:%M:%S %Z}".strip() if result.started_at else None,
        "action": result.action,
        "hand": result.hand,
        "object": result.shown_object,
        "place": result.shown_place,
    }
    if question == "taken":
        cells["pick-up not seen"] = result.start_note
    elif question in ("left", "last-left"):
        cells["put-down not seen"] = result.end_note
    else:
        cells["not seen"] = unseen_ends(result.start_seen, result.end_seen) if result.interaction else None
    return cells
