import re
from dataclasses import replace
from html.parser import HTMLParser

import pandas
import pytest

from firsthand.exporters.export import export
from firsthand.exporters.formats.report import page
from firsthand.exporters.formats.report.table import as_table
from firsthand.exporters.formats.report.wording import duration
from firsthand.exporters.job import read_job
from firsthand.query.search.matching import Search
from firsthand.query.selection import Filters, select


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source = path.read_text("utf-8")
        self.tags = []
        self.texts = []
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        if data.strip():
            self.texts.append(" ".join(data.split()))


def test_the_page_stands_alone_and_names_stay_text(run, study, tmp_path):
    assert run("report", study, "-o", tmp_path / "a.html").exit_code == 0
    read = Page(tmp_path / "a.html")
    assert {"<b>=1+1", "sink & --> tap", "participant=P01", "day 1.mp4 and 1 more"} <= set(read.texts)
    assert {"Overall", "By tag", "By recording", "Moves between places", "Use of both hands"} <= set(read.texts)
    assert read.tags.count("svg") == 2 and not {"script", "link", "img"} & set(read.tags)
    assert set(re.findall(r'(?:url\(|href=")(#|[^:)"]*)', read.source)) == {"data", "#"}
    row = read.texts.index("Left")
    assert read.texts[row : row + 5] == ["Left", "25%", "2", "1.0 s", "1,200"]


def test_the_table_has_every_scope(study, tmp_path):
    _, file = export(study, tmp_path / "a.html")
    rows = pandas.read_csv(file).set_index(["group", "measure", "name"]).sort_index()
    figures = rows[["count", "time_s", "share", "mean_s", "per_hour"]]
    assert figures.loc["all recordings", "hand", "left"].tolist() == [2, 1.5, 0.25, 1.0, 1200]
    assert figures.loc["participant=P01", "hands", "both"].tolist() == [1, 0.5, 0.125, 0.5, 900]
    assert figures.loc["'=pilot", "object", "<b>=1+1"].tolist() == [4, 3.0, 0.5, 1.0, 2400]
    assert rows.loc["day 1.mp4 and 1 more", "move", "place 1"][["to_name", "mean_s"]].tolist() == [
        "sink & --> tap",
        0.5,
    ]


def test_only_an_earlier_report_table_is_replaced(study, tmp_path):
    export(study, tmp_path / "a.csv")
    spans = (tmp_path / "a.csv").read_bytes()
    for _ in range(2):
        assert [file.name for file in export(study, tmp_path / "a.html")] == ["a.html", "a.report.csv"]
        assert [file.name for file in export(study, tmp_path / "b.html")] == ["b.html", "b.csv"]
    assert (tmp_path / "a.csv").read_bytes() == spans


def test_a_large_report_says_what_it_leaves_to_the_table(study, tmp_path, monkeypatch):
    for limit, value in {"MOST_CARDS": 1, "MOST_ROWS_OVERALL": 1, "MOST_SPANS_IN_DETAIL": 0}.items():
        monkeypatch.setattr(page, limit, value)
    read = Page(export(study, tmp_path / "a.html")[0])
    assert {"The CSV has 2 more objects.", "The first 1 of 2 follow. The CSV has the figures of all."} <= set(
        read.texts
    )
    assert read.tags.count("svg") == 1 and read.tags.count("rect") == 3


@pytest.mark.parametrize(
    ("seconds", "text"), [(0.04, "0.0 s"), (59.96, "1 min 00 s"), (3599.6, "1 h 00 min"), (360_059, "100 h 01 min")]
)
def test_lengths_round_into_the_next_unit(seconds, text):
    assert duration(seconds) == text


def test_predicted_steps_are_marked_and_timed_apart(predicted_study, tmp_path):
    page_file, table_file = export(predicted_study, tmp_path / "a.html", recording=2)
    texts = Page(page_file).texts
    assert {"Predicted action", "pour (predicted), 0:01.0 to 0:02.0"} <= set(texts)
    for source, mean in (("marked", "0.5 s"), ("predicted", "1.0 s")):
        assert texts[texts.index(source) + 6 :][:3] == ["pour", "1", mean]
    rows = pandas.read_csv(table_file).query("scope == 'overall' and name == 'pour'")
    assert rows[["measure", "time_s", "predicted_s"]].values.tolist() == [
        ["action", 1.5, 1.0],
        ["marked action", 0.5, 0.0],
        ["predicted action", 1.0, 1.0],
    ]


def test_gaps_are_shown_and_namesakes_have_no_paths(study, tmp_path):
    job = read_job(study, select(Search(study), Filters()), print)
    first, second = (
        replace(recording, files=(f"/home/ann/study/P{recording.id}/session.mp4",))
        for recording in job.timeline.recordings
    )
    job = replace(job, timeline=replace(job.timeline, recordings=[first, replace(second, gaps=((1.5, 2.0),))]))
    (tmp_path / "a.html").write_text(page.as_page(job), "utf-8")
    read = Page(tmp_path / "a.html")
    table = as_table(job)
    assert "Not seen: 0.5 s. Shares and rates are of the 5.5 s that were seen." in read.texts
    assert read.source.count('class="unseen"') == 1
    for text in (read.source, table):
        assert "P1/session.mp4" in text and "P2/session.mp4" in text and "/ann" not in text and "study/" not in text
