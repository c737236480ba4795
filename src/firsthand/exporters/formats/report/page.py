"""The report's page. It has no script, and refers to nothing outside itself."""

from typing import TYPE_CHECKING

from firsthand.exporters.formats.report import wording
from firsthand.exporters.formats.report.chart import OTHER_COLOUR, Chart
from firsthand.exporters.formats.report.methods import read_estimates, read_method_facts
from firsthand.exporters.formats.report.pictures import ReportPictures
from firsthand.exporters.job import ExportJob
from firsthand.exporters.lanes import LaneLabels
from firsthand.exporters.text import legible
from firsthand.query.checked import checked_s
from firsthand.query.estimates import LEAST_WINDOWS
from firsthand.query.statistics import statistics
from firsthand.query.timeline import by_recording

if TYPE_CHECKING:
    from jinja2 import Environment

# These keep the page of a large memory to a few megabytes. The CSV has everything.
MOST_ROWS_OVERALL = 16
MOST_ROWS = 4
MOST_STEPS = 40
MOST_COMPARED = 1000
MOST_CARDS = 200
MOST_SPANS_IN_DETAIL = 6000


def as_page(job: ExportJob) -> str:
    """Return the report as HTML."""
    timeline = job.counted_timeline
    figures = statistics(timeline)
    labels = LaneLabels(timeline)
    in_detail = len(timeline.interactions) + len(timeline.visits) + len(timeline.actions) <= MOST_SPANS_IN_DETAIL
    charted = zip(by_recording(timeline)[:MOST_CARDS], figures.recordings, strict=False)
    starts = (recording.clock_at(0) for recording in timeline.recordings)

    template = _environment().get_template("page.html")
    return template.render(
        name=job.memory_name,
        is_anonymous=job.is_anonymous,
        today=job.written_at.date(),
        days=sorted({start.date() for start in starts if start}),
        timeline=timeline,
        figures=figures,
        method=read_method_facts(job),
        sample=read_estimates(job),
        least_windows=LEAST_WINDOWS,
        only_checked=job.only_checked,
        checked_s=checked_s(timeline),
        overall=figures.overall,
        charts=[Chart(recording_timeline, usage, labels, in_detail) for recording_timeline, usage in charted],
        names={"object": labels.objects, "place": labels.places},
        pictures=ReportPictures(job.memory_path),
        other_colour=OTHER_COLOUR,
        most_rows_overall=MOST_ROWS_OVERALL,
        most_rows=MOST_ROWS,
        most_steps=MOST_STEPS,
        most_compared=MOST_COMPARED,
        most_cards=MOST_CARDS,
    )


def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=_writable,
    )
    environment.filters.update(
        counted=wording.counted,
        duration=wording.duration,
        number=wording.number,
        percent=wording.percent,
        rate=wording.rate,
    )
    return environment


def _writable(value: object) -> object:
    """Replace what UTF-8 cannot hold in a name. A macro's markup is a subclass of `str`, and passes as it is."""
    return legible(value) if type(value) is str else value
