"""The commands that read a memory."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

import firsthand
from firsthand.cli.options import PATH, json_option
from firsthand.cli.terminal import print_json, printable
from firsthand.query.times import clock

if TYPE_CHECKING:
    from firsthand.query.summary import Summary
    from firsthand.query.timeline import Timeline

FIRST_ROWS = 20


@click.command()
@click.argument("path", metavar="MEMORY", type=PATH)
@click.option("--all", "everything", is_flag=True, help=f"Print every row, not the first {FIRST_ROWS} of each table.")
@json_option
def show(path: Path, everything: bool, as_json: bool) -> None:
    """Sum up a memory: which object each hand held, when and where."""
    from firsthand.query.summary import summarise

    timeline = firsthand.open(path).timeline()
    summary = summarise(timeline)
    if as_json:
        print_json(asdict(summary) | {"recordings": [one.plain() for one in summary.recordings]})
        return
    for title, header, rows in _tables(timeline, summary):
        if rows:
            shown = rows if everything else rows[:FIRST_ROWS]
            click.secho(
                title if len(shown) == len(rows) else f"{title}, {len(shown)} of {len(rows)} (--all)", bold=True
            )
            click.echo(aligned([header, *shown]) + "\n")
    if not timeline.interactions:
        click.echo("No interactions: no hand was seen holding anything.")


def aligned(rows: Sequence[Sequence[object]]) -> str:
    cells = [[printable(str(value)) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells)


def not_seen(start_seen: bool | None, end_seen: bool | None) -> str:
    """Name the ends of a hold that were cut off."""
    return ", ".join(name for name, is_seen in (("pick-up", start_seen), ("put-down", end_seen)) if not is_seen)


def _tables(timeline: "Timeline", summary: "Summary") -> list[tuple[str, list[str], list[list[object]]]]:
    from firsthand.indexing.outcome import name_of_files

    objects = {one.id: one.label for one in timeline.objects}
    places = {one.id: one.label for one in timeline.places}
    places_of = timeline.places_by_interaction()

    def where(ids: Iterable[int]) -> str:
        return ", ".join(places[id] for id in ids) or "-"

    recordings: list[list[object]] = [
        [one.id, clock(one.duration_s), name_of_files(one.files) + ("" if one.complete else " (incomplete)")]
        for one in summary.recordings
    ]
    hands: list[list[object]] = [
        [one.hand, one.interactions, clock(one.held_s), f"{one.held_s / summary.duration_s:.0%}"]
        for one in summary.hands
        if timeline.interactions
    ]
    held: list[list[object]] = [
        [objects[one.id], one.interactions, clock(one.held_s), ", ".join(one.hands), where(one.places)]
        for one in summary.objects
    ]
    visited: list[list[object]] = [[places[one.id], one.visits, clock(one.stayed_s)] for one in summary.places]
    spans: list[list[object]] = [
        [
            hold.recording,
            clock(hold.start_s),
            clock(hold.end_s),
            hold.hand,
            objects[hold.object],
            where(places_of[hold.id]),
            not_seen(hold.start_seen, hold.end_seen) or "-",
        ]
        for hold in timeline.interactions
    ]
    return [
        ("Recordings", ["id", "length", "files"], recordings),
        ("Hands", ["hand", "interactions", "holding", "share"], hands),
        ("Objects", ["object", "interactions", "held", "by", "where"], held),
        ("Places", ["place", "visits", "stayed"], visited),
        ("Interactions", ["recording", "from", "to", "hand", "object", "where", "not seen"], spans),
    ]
