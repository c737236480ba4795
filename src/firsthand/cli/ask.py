"""The commands that ask a memory."""

from dataclasses import asdict
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import firsthand
from firsthand.base.errors import SettingError
from firsthand.base.times import seconds
from firsthand.cli.options import PATH, json_option, overwrite_option
from firsthand.cli.show import aligned, not_seen
from firsthand.cli.terminal import print_json, printable, progress_bar, say
from firsthand.query.times import clock

if TYPE_CHECKING:
    from firsthand.query.questions.answers import Answer, Result

FIRST_ROWS = 50


@click.command()
@click.argument("path", metavar="MEMORY", type=PATH)
@click.argument("question")
@click.option("--object", metavar="X", help="An object's id or name.")
@click.option("--place", metavar="X", help="A place's id or name.")
@click.option("--action", metavar="LABEL", help="An action's label.")
@click.option("--image", "images", multiple=True, type=PATH, metavar="FILE", help="A photo of it. May be repeated.")
@click.option("--frame", metavar="[RECORDING@]TIME", help="A frame of the video that shows it, with --box.")
@click.option("--box", "boxes", multiple=True, metavar="X0,Y0,X1,Y1", help="Where it is in each image, in 0..1.")
@click.option("--text", metavar="WORDS", help='What it looks like, such as "red mug". Needs the text extra.')
@click.option("--hand", type=click.Choice(["left", "right"], case_sensitive=False))
@click.option("--at", metavar="TIME", help="Seconds, 1:15.5, or a date and time.")
@click.option("--recording", multiple=True, metavar="X", help="Only this id or file name. May be repeated.")
@click.option("--tag", multiple=True, help="Only recordings with this tag. May be repeated.")
@click.option("--date", metavar="DAY[..DAY]", help="Only this day, or these, such as 2026-05-01.")
@click.option("--pictures", type=PATH, metavar="DIR", help="Save each result's picture in DIR.")
@overwrite_option
@click.option("--all", "everything", is_flag=True, help=f"Print every row, not the first {FIRST_ROWS}.")
@json_option
def ask(
    path: Path,
    question: str,
    images: tuple[Path, ...],
    frame: str | None,
    boxes: tuple[str, ...],
    pictures: Path | None,
    overwrite: bool,
    everything: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Ask about an object, a place or a time. QUESTION is one of:

    \b
      sequence       which objects were handled, in order
      after, before  what was used after or before it, by --hand and from --at on
      taken, left    where it was picked up, or put down
      last-left      where it was put down last, or last seen in a hand
      with           what it was used with
      where          where it was used
      when           when it was used, the --place visited, or the --action done
      visited        when a place was visited; a photo or words mean a place here
      used-at        what was used at a place
      during         what was used during an --action
      at             what was happening --at a time
    """
    memory, shown = firsthand.open(path), _shown(images, frame, boxes)
    if shown or options["text"]:
        with progress_bar() as advance:
            answer = memory.ask(
                question, image=shown, progress=lambda *count: advance("first search", *count), **options
            )
    else:
        answer = memory.ask(question, **options)
    files = _save_pictures(answer, pictures, overwrite, [path, *images]) if pictures else []
    if answer.undated_recordings:
        ids = ", ".join(map(str, answer.undated_recordings))
        say(f"Left out for want of a date: recording {ids}. `firsthand tag --started` gives a recording one.")
    if as_json:
        plain = answer.plain()
        for result, file in zip(plain["results"], files, strict=False):
            result["picture"] = file
        print_json(plain)
    elif answer.match is None and (shown or options["text"]):
        click.echo("No match: the memory holds nothing like it.")
    else:
        _print(answer, files, None if everything else FIRST_ROWS)


@click.command()
@click.argument("path", metavar="MEMORY", type=PATH)
@json_option
def suggest(path: Path, as_json: bool) -> None:
    """Suggest names for the objects and places that have none. Nothing is renamed. Needs the text extra."""
    with progress_bar() as advance:
        found = firsthand.open(path).suggest_names(lambda *count: advance("looking", *count))
    if as_json:
        print_json([asdict(one) for one in found])
    else:
        rows = [[f"{one.kind} {one.id}", f"{one.suggested_name}?"] for one in found]
        click.echo(aligned([["", "suggestion"], *rows]) if rows else "No suggestions.")


def _shown(images: tuple[Path, ...], frame: str | None, boxes: tuple[str, ...]) -> list[Any] | None:
    count = len(images) + bool(frame)
    if boxes and len(boxes) != count:
        raise SettingError("give one --box for each --image or --frame, or none")
    try:
        corners = [[float(one) for one in box.strip("[]() ").replace(",", " ").split()] or None for box in boxes]
    except ValueError:
        raise SettingError("a box is four numbers, such as 0.2,0.3,0.5,0.7") from None
    corners = corners or [None] * count
    shown: list[Any] = list(map(firsthand.Photo, images, corners))
    if frame:
        recording, _, time = frame.rpartition("@")
        shown.append(firsthand.VideoBox(recording or None, seconds(time), corners[-1]))
    return shown or None


def _save_pictures(answer: "Answer", folder: Path, overwrite: bool, inputs: list[Path]) -> list[str | None]:
    """Save each result's picture in `folder`, and return its file, or None where it has no picture."""
    from hashlib import sha256

    from firsthand.base.outputs import make_folder, save_file

    make_folder(folder)
    files: list[str | None] = []
    for result in answer.results:
        if jpeg := result.picture():  # named by content too, so that no other picture is overwritten
            file = folder / f"r{result.recording}-{result.start_s:08.1f}s-{sha256(jpeg).hexdigest()[:6]}.jpg"
            if not _has_content(file, jpeg):
                save_file(file, jpeg, overwrite=overwrite, inputs=inputs)
        files.append(str(file) if jpeg else None)
    return files


def _has_content(file: Path, content: bytes) -> bool:
    try:
        return file.read_bytes() == content
    except OSError:
        return False


def _print(answer: "Answer", files: list[str | None], most: int | None) -> None:
    if match := answer.match:
        others = ", ".join(f"{one.label} ({one.score:.2f})" for one in answer.alternatives[:3])
        title = match.label + (f" (score {match.score:.2f})" if match.score < 1 else "")
        click.secho(printable(title + (f"; also like {others}" if others else "")), bold=True)
    rows = [
        _row(answer.question, result) | {"picture": file}
        for result, file in zip_longest(answer.results[:most], files[:most])
    ]
    if not rows:
        click.echo("Nothing found.")
        return
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    click.echo(aligned([columns, *([row[name] or "-" for name in columns] for row in rows)]))
    if len(rows) < len(answer.results):
        click.echo(f"  ... {len(rows)} of {len(answer.results)} (--all)")
    if any(total.times > 1 for total in answer.totals):
        totals = [[total.label, total.times, clock(total.seconds)] for total in answer.totals[:most]]
        click.echo("\n" + aligned([["in all", "times", "for"], *totals]))


def _row(question: str, result: "Result") -> dict[str, Any]:
    row = {
        "recording": result.recording,
        "from": clock(result.start_s),
        "to": clock(result.end_s),
        "began at": result.started_at and f"{result.started_at:%Y-%m-%d %H:%M:%S %Z}".strip(),
        "action": result.action,
        "hand": result.hand,
        "object": result.object and (result.object_name or f"object {result.object}"),
        "place": result.place and (result.place_name or f"place {result.place}"),
    }
    if question == "taken":
        return row | {"pick-up not seen": result.start_note}
    if question in ("left", "last-left"):
        return row | {"put-down not seen": result.end_note}
    return row | {"not seen": result.interaction and not_seen(result.start_seen, result.end_seen)}
