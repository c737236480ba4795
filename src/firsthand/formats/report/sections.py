"""The sections that the report gives of any group of recordings: one for each measure."""

from collections.abc import Callable, Sequence

from firsthand.formats.report.cast import Cast
from firsthand.formats.report.markup import Markup, counted, joined, length, meter, percent, rate, table, tag
from firsthand.query.statistics import BOTH, LEFT_ONLY, NEITHER, RIGHT_ONLY, SAME_OBJECT, Usage

# Each gets the most rows that it may show, and gives None where it has nothing to say.
Section = Callable[[Usage, Cast, int], Markup | None]
MOST_STEPS = 40
USES = {LEFT_ONLY: "left", BOTH: "both", RIGHT_ONLY: "right", NEITHER: "neither"}


def each_hand(usage: Usage, cast: Cast, most_rows: int) -> Markup:
    rows = []
    for side, one in usage.tallies["hand"].items():
        figures = f"{one.count:,}", length(one.mean_s), rate(usage.per_hour(one))
        rows.append([side.capitalize(), meter(usage.share(one), side), *figures])
    return table(["Hand", "Time interacting", "Interactions", "Mean length", "Per hour"], rows)


def both_hands(usage: Usage, cast: Cast, most_rows: int) -> Markup:
    shares = {use: usage.share(tally) for use, tally in usage.tallies["hands"].items()}
    bar = tag("div.split", [tag(f"i.{kind}", style=f"width:{shares[use] or 0:.2%}") for use, kind in USES.items()])
    keys = [
        tag("span", tag(f"i.{kind}"), use.capitalize(), tag("b", percent(shares[use]))) for use, kind in USES.items()
    ]
    note = f"Both hands held the same object for {percent(shares[SAME_OBJECT])} of the time."
    return joined([bar, tag("div.shares", keys), tag("p.note", note)])


def objects(usage: Usage, cast: Cast, most_rows: int) -> Markup | None:
    return _ranking(usage, cast, most_rows, "object", ["Object", "Share of time", "Held", "Interactions"])


def places(usage: Usage, cast: Cast, most_rows: int) -> Markup | None:
    return _ranking(usage, cast, most_rows, "place", ["Place", "Share of time", "Stayed", "Visits"])


def moves(usage: Usage, cast: Cast, most_rows: int) -> Markup | None:
    ranked = sorted(usage.tallies["move"].items(), key=lambda item: -item[1].count)
    rows = [
        [
            tag("span.move", cast.shown("place", start), tag("span.arrow", "→"), cast.shown("place", end)),
            f"{one.count:,}",
            length(one.mean_s),
        ]
        for (start, end), one in ranked[:most_rows]
    ]
    header, half = ["From and to", "Moves", "Mean time between"], (len(rows) + 1) // 2
    columns = tag("div.sections.wide", [table(header, own) for own in (rows[:half], rows[half:]) if own])
    return joined([columns, _rest(len(ranked) - len(rows), "route")]) if rows else None


def steps(usage: Usage, cast: Cast, most_rows: int) -> Markup | None:
    ranked = usage.ranked("action")
    rows = [
        [label, f"{one.count:,}", length(one.mean_s), length(one.spread_s), meter(usage.share(one), "plain")]
        for label, one in ranked[:MOST_STEPS]
    ]
    header = ["Step", "Count", "Mean time", "Spread (SD)", "Share of time"]
    return joined([table(header, rows), _rest(len(ranked) - len(rows), "step")]) if rows else None


SECTIONS: dict[str, Section] = {
    "Time per step": steps,
    "Each hand": each_hand,
    "Use of both hands": both_hands,
    "Time per object": objects,
    "Time per place": places,
    "Moves between places": moves,
}


def sections(usage: Usage, cast: Cast, most_rows: int) -> Markup:
    made = {title: section(usage, cast, most_rows) for title, section in SECTIONS.items()}
    return tag("div.sections", [tag("section", tag("h4", title), body) for title, body in made.items() if body])


def _ranking(usage: Usage, cast: Cast, most_rows: int, kind: str, header: Sequence[str]) -> Markup | None:
    ranked = usage.ranked(kind)
    most = (usage.share(ranked[0][1]) or 1) if ranked else 1
    rows = [
        [cast.shown(kind, id), meter(usage.share(one), "plain", most), length(one.time_s), f"{one.count:,}"]
        for id, one in ranked[:most_rows]
    ]
    return joined([table(header, rows), _rest(len(ranked) - len(rows), kind)]) if rows else None


def _rest(count: int, noun: str) -> Markup | None:
    return tag("p.note", f"The CSV has {counted(count, f'more {noun}')}.") if count else None
