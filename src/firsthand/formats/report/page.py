"""The report's page. It has no script, and refers to nothing outside itself."""

from collections.abc import Sequence
from datetime import date
from importlib.resources import files

from firsthand.formats.job import Job
from firsthand.formats.report.cast import Cast
from firsthand.formats.report.chart import chart
from firsthand.formats.report.markup import Markup, counted, joined, length, meter, percent, rate, table, tag
from firsthand.formats.report.sections import sections
from firsthand.geometry import SIDES
from firsthand.query.statistics import BOTH, Usage, statistics
from firsthand.query.summary import by_recording
from firsthand.query.timeline import Timeline

# These keep the page of a large memory to a few megabytes. The CSV has everything.
MOST_ROWS_OVERALL, MOST_ROWS = 16, 4
MOST_COMPARED, MOST_CARDS = 1000, 200
MOST_SPANS_IN_DETAIL = 6000
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">'
    f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
)
DEFINITIONS = {
    "Interaction": "One hand holding one object. An object in both hands gives two.",
    "Share of time": "Of the recorded time. Two things in one hand, or one thing in both, count once.",
    "Groups": "A tag and the whole pool the time of their recordings, so a long recording weighs more.",
    "Move": "A visit to one place that is followed, in the same recording, by a visit to another.",
    "Source": "Spans were found by a model, apart from any corrections. Check them against the video before relying "
    "on the figures.",
}


def as_page(job: Job) -> str:
    timeline, name = job.timeline, job.memory_path.stem
    figures = statistics(timeline)
    cast = Cast(job)
    overall = tag("article", sections(figures.overall, cast, MOST_ROWS_OVERALL))
    in_detail = len(timeline.interactions) + len(timeline.visits) <= MOST_SPANS_IN_DETAIL
    charts = [
        chart(own, usage, cast, in_detail)
        for own, usage in zip(by_recording(timeline)[:MOST_CARDS], figures.recordings, strict=False)
    ]
    body: list[object] = [_header(name, timeline, figures.overall)]
    if len(figures.recordings) == 1:
        body += [tag("h2", "Timeline"), _card(figures.recordings[0], charts[0])]
    body += [tag("h2", "Overall"), overall]
    if len(figures.recordings) > 1:
        body += _groups("tag", figures.tags, [None] * MOST_CARDS, cast)
        body += _groups("recording", figures.recordings, charts, cast)
    body.append(tag("footer", tag("dl", [(tag("dt", term), tag("dd", text)) for term, text in DEFINITIONS.items()])))
    style = Markup(files(__package__).joinpath("report.css").read_text("utf-8") + cast.style())
    head = tag("head", HEAD, tag("title", f"{name}: firsthand report"), tag("style", style))
    return f"<!doctype html>\n{tag('html', head, tag('body', tag('main', body)), lang='en')}\n"


def _header(name: str, timeline: Timeline, overall: Usage) -> Markup:
    days = sorted({moment.date() for one in timeline.recordings if (moment := one.clock_at(0))})
    recorded = f"Recorded {' to '.join(map(str, sorted({days[0], days[-1]})))}. " if days else ""
    totals = {
        f"in {counted(len(timeline.recordings), 'recording')}": length(overall.duration_s),
        "interactions": f"{len(timeline.interactions):,}",
        "objects": f"{len(timeline.objects):,}",
        "places": f"{len(timeline.places):,}",
        "moves between places": f"{sum(one.count for one in overall.tallies['move'].values()):,}",
    }
    incomplete = sum(not one.complete for one in timeline.recordings)
    warning = f"Indexed only in part: {counted(incomplete, 'recording')}. The figures are of the part that was."
    return tag(
        "header",
        tag("p.brand", "firsthand report"),
        tag("h1", name),
        tag("p.note", f"{recorded}Written {date.today()}."),
        tag("div.totals", [tag("div", tag("b", figure), what) for what, figure in totals.items()]),
        tag("p.warning", warning) if incomplete else None,
    )


def _groups(noun: str, groups: Sequence[Usage], charts: Sequence[Markup | None], cast: Cast) -> list[object]:
    if not groups:
        return []
    cards = [
        _card(usage, joined([picture, sections(usage, cast, MOST_ROWS)]), f"{noun}-{number}")
        for number, (usage, picture) in enumerate(zip(groups, charts, strict=False))
    ]
    header = [noun.capitalize(), "Length"]
    header += [title for side in SIDES for title in (f"{side.capitalize()} hand", "Mean", "Per hour")] + ["Both"]
    rows = [
        _compared(usage, tag("a", usage.name, href=f"#{noun}-{number}") if number < len(cards) else usage.name)
        for number, usage in enumerate(groups[:MOST_COMPARED])
    ]
    rest = f"The first {len(cards)} of {len(groups):,} follow. The CSV has the figures of all."
    comparison = tag("article.compared", table(header, rows), tag("p.note", rest) if groups[len(cards) :] else None)
    return [tag("h2", f"By {noun}"), comparison, cards]


def _compared(usage: Usage, name: str) -> list[object]:
    row: list[object] = [name, length(usage.duration_s)]
    for side, tally in usage.tallies["hand"].items():
        row += [meter(usage.share(tally), side), length(tally.mean_s), rate(usage.per_hour(tally))]
    return [*row, percent(usage.share(usage.tallies["hands"][BOTH]))]


def _card(usage: Usage, content: Markup, anchor: str = "timeline") -> Markup:
    facts, tags = [counted(len(usage.recordings), "recording"), length(usage.duration_s)], []
    if usage.scope == "recording":
        (recording,) = usage.recordings
        facts[0] = f"Recording {recording.id}"
        facts += [f"{start:%Y-%m-%d %H:%M %Z}".strip()] if (start := recording.clock_at(0)) else []
        facts += [] if recording.complete else ["incomplete"]
        tags = [tag("span.tag", one) for one in recording.tags]
    return tag("article.card", tag("h3", usage.name), tag("p.note.facts", " · ".join(facts), tags), content, id=anchor)
