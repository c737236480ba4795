import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, date, datetime

import pytest
from support import kitchen, memory_of


def result_fields(answer, *fields):
    return [tuple(getattr(result, field) for field in fields) for result in answer.results]


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ({}, [(2, 0), (2, 25), (1, 0), (1, 25)]),
        ({"recording": "video1.mp4"}, [(1, 0), (1, 25)]),
        ({"tag": "p02"}, [(2, 0), (2, 25)]),
        ({"tag": ["participant=P02", "night"]}, []),
        ({"date": date(2026, 5, 3)}, [(1, 25)]),
        ({"date": "..2026-05-02"}, [(2, 0), (2, 25), (1, 0)]),
    ],
)
def test_recordings_go_by_the_wall_clock_and_can_be_filtered(study, scope, expected):
    assert result_fields(study.ask("when", object=1, **scope), "recording", "start_s") == expected


def test_a_time_of_day_finds_its_recording(study):
    (last,) = study.ask("last-left", object=1).results
    assert last.ended_at == datetime(2026, 5, 3, 0, 0, 8, tzinfo=UTC)
    assert result_fields(study.ask("at", at="2026-05-01 09:00:16"), "recording", "object") == [(2, 3), (2, None)]
    study.set_start(2, "2026-06-01 10:00")
    assert study.ask("last-left", object=1).results[0].ended_at == datetime(2026, 6, 1, 10, 0, 28)


def test_a_date_names_the_recordings_that_it_cannot_search(run, tmp_path):
    memory = memory_of(tmp_path / "m", kitchen(), kitchen(), started=[datetime(2026, 5, 1, 9, tzinfo=UTC)])
    assert memory.ask("sequence").undated_recordings == []
    assert memory.ask("sequence", date="2026-05-01", recording=1).undated_recordings == []
    assert memory.ask("at", at="2026-05-01 09:00:05").undated_recordings == [2]
    printed = run("ask", memory.path, "sequence", "--date", "2026-05-01", "--json")
    assert "recording 2" in printed.stderr and json.loads(printed.stdout)["undated_recordings"] == [2]


@pytest.fixture(params=["UTC0", "EAST-13", "WEST+11"])
def computer_zone(request):
    if not hasattr(time, "tzset"):
        pytest.skip("a process cannot change its time zone here")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(("start", "last"), [("2026-05-01 08:30", 2), ("2026-05-01 09:30", 1)])
def test_no_answer_depends_on_the_computers_zone(study, computer_zone, start, last):
    study.set_start(2, "2026-05-01 09:00+02:00")
    study.set_start(1, start)
    assert result_fields(study.ask("last-left", object=1), "recording") == [(last,)]
    for at in (f"{start}:16", f"{start}:16+02:00"):
        assert result_fields(study.ask("at", at=at), "recording", "object") == [(1, 3), (1, None)]


@pytest.mark.parametrize("start", ["9999-12-31T23:59:59", "0001-01-01T00:00:00", "0001-01-01T00:00:00+14:00"])
def test_an_absurd_year_is_refused_and_one_in_the_file_counts_as_no_date(run, study, start):
    refused = run("tag", study.path, 1, "--started", start)
    assert refused.exit_code == 2 and "the year must be" in refused.stderr

    with closing(sqlite3.connect(study.path)) as database, database:
        database.execute("UPDATE recordings SET started = ? WHERE id = 1", (start,))
    assert result_fields(study.ask("when", object=1, recording=1), "started_at") == [(None,), (None,)]
    assert study.ask("last-left", object=1, date="2026-05-01").undated_recordings == [1]
    assert run("show", study.path, "--json").exit_code == 0
