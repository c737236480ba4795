"""The command that sums up a memory."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

import firsthand
from firsthand.cli.options import json_option, memory_argument
from firsthand.cli.terminal import print_json, print_table
from firsthand.indexing.outcome import name_of_files
from firsthand.query.times import clock

if TYPE_CHECKING:
    from firsthand.query.summary import Summary
    from firsthand.query.timeline import Timeline

FIRST_ROWS = 20


class _TitledTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[object]]


@click.command()
@memory_argument
@click.option("--all", "all_rows", is_flag=True, help=f"Print every row, not the first {FIRST_ROWS} of each table.")
@json_option
def show(path: Path, all_rows: bool, as_json: bool) -> None:
    """Sum up what each hand held, when and where.

    It prints the recordings of MEMORY, the totals for each hand, object and place, and the interactions. Time in which
    both hands hold an object counts once for that object. The column "not seen" names a pick-up or a put-down that
    happened out of view. A name with a question mark is a guess.
    """
    from firsthand.query.summary import summarise

    timeline = firsthand.open(path).timeline()
    summary = summarise(timeline)
    if as_json:
        print_json(asdict(summary) | {"recordings": [recording.plain() for recording in summary.recordings]})
        return
    for title, header, rows in _tables(timeline, summary):
        if not rows:
            continue
        shown = rows if all_rows else rows[:FIRST_ROWS]
        if len(shown) < len(rows):
            title += f", {len(shown)} of {len(rows)} (--all)"
        click.secho(title, bold=True)
        print_table([header, *shown])
        click.echo()
    if not timeline.interactions:
        click.echo("No interactions: no hand was seen holding anything.")


def unseen_ends(start_seen: bool | None, end_seen: bool | None) -> str:
    """Name the ends of an interaction that were cut off."""
    return ", ".join(name for name, is_seen in (("pick-up", start_seen), ("put-down", end_seen)) if not is_seen)


def _tables(timeline: "Timeline", summary: "Summary") -> Iterator[_TitledTable]:
    object_labels = {held.id: held.label for held in timeline.objects}
    place_labels = {place.id: place.label for place in timeline.places}
    places_by_interaction = timeline.places_by_interaction()

    def where(places: Iterable[int]) -> str:
        return ", ".join(place_labels[place] for place in places) or "-"

    rows: list[list[object]] = []
    for recording in summary.recordings:
        note = "" if recording.complete else " (incomplete)"
        rows.append([recording.id, clock(recording.duration_s), name_of_files(recording.files) + note])
    yield _TitledTable("Recordings", ["id", "length", "files"], rows)

    if timeline.interactions:
        rows = [
            [total.hand, total.interactions, clock(total.held_s), f"{total.held_s / summary.duration_s:.0%}"]
            for total in summary.hands
        ]
        yield _TitledTable("Hands", ["hand", "interactions", "holding", "share"], rows)

    rows = [
        [
            object_labels[total.id],
            total.interactions,
            clock(total.held_s),
            ", ".join(total.hands),
            where(total.places),
            total.id,
        ]
        for total in summary.objects
    ]
    yield _TitledTable("Objects", ["object", "interactions", "held", "by", "where", "id"], rows)

    rows = [[place_labels[total.id], total.visits, clock(total.stayed_s), total.id] for total in summary.places]
    yield _TitledTable("Places", ["place", "visits", "stayed", "id"], rows)

    rows = [
        [
            interaction.recording,
            clock(interaction.start_s),
            clock(interaction.end_s),
            interaction.hand,
            object_labels[interaction.object],
            where(places_by_interaction[interaction.id]),
            unseen_ends(interaction.start_seen, interaction.end_seen) or "-",
            f"{interaction.confidence:.0%}",
        ]
        for interaction in timeline.interactions
    ]
    header = ["recording", "from", "to", "hand", "object", "where", "not seen", "sure"]
    yield _TitledTable("Interactions", header, rows)
