import json
import tarfile

import pandas
import pytest
from support import DATA, needs_data

from firsthand.base.errors import InputError
from firsthand.evaluation.amb.questions.files import as_columns, read_questions
from firsthand.evaluation.amb.run import evaluate_amb

CROPS = [[61, [0.1, 0.2, 0.5, 1]]]
RECORD = {
    "id": "Q2_000000",
    "video_id": "P01_01",
    "question": "What did I use with the left hand after [VQ] at time 61:05?",
    "question_image": {"knife": CROPS},
    "answers": {str(number): {f"thing {number}": CROPS} for number in range(1, 6)},
    "correct": 2,
}


def test_a_list_of_records_and_pandas_columns_read_alike(tmp_path):
    (tmp_path / "Q2.json").write_text(json.dumps([RECORD]), "utf-8")
    (record,), problems = read_questions(tmp_path)
    assert (record.question.hand, record.question.time_s, record.correct, problems) == ("left", 3665, 1, [])
    assert record.question.options[1][0] == ("thing 2", ((61, (0.1, 0.2, 0.5, 1)),))
    for text in (pandas.DataFrame([RECORD]).to_json(), as_columns([record])):
        (tmp_path / "Q2.json").write_text(text, "utf-8-sig")
        assert read_questions(tmp_path) == ([record], [])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"correct": 0}, "one of those numbers as correct"),
        ({"correct": None}, "no 'correct'"),
        ({"answers": {"1": {"a": CROPS}}}, 'the answers "1" to "5"'),
        ({"answers": {str(number): {"a": CROPS} for number in range(1, 6)}}, "all the same"),
        ({"answers": [1, 2]}, "not laid out as expected"),
        ({"question": "What did I use after [VQ] at time 00:05?"}, "names no hand"),
        ({"question": "What did I use with the left hand after [VQ]?"}, "names no time"),
        ({"question_image": {"knife": []}}, "no crops"),
        ({"question_image": {"knife": [[0, [0, 0, 1, 1]]]}}, "not a crop"),
        ({"question_image": {"knife": [[5, [10, 20, 200, 240]]]}}, "not a crop"),
        ({"question_image": {"knife": [[5, [0, 0, float("nan"), 1]]]}}, "not a crop"),
        ({"id": "Q2_000000"}, "an earlier question has this id"),
    ],
)
def test_a_malformed_question_is_named_and_counted_and_the_rest_are_scored(tmp_path, run, change, cause):
    bad = RECORD | {"id": "bad"} | change
    (tmp_path / "Q2.json").write_text(json.dumps([RECORD, bad]), "utf-8")
    result = run("evaluate", "amb", tmp_path, "--method", "blind", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["Q2"]["questions"], report["unscored"]["questions"]) == (1, 1, 1)
    assert f"Q2.json, {bad['id']}" in result.stderr and cause in result.stderr


@pytest.mark.parametrize(("text", "cause"), [(None, "Q1.json to Q8.json"), ('{"id": {', "not JSON"), ("7", "neither")])
def test_what_is_no_benchmark_is_refused(tmp_path, text, cause):
    if text:
        (tmp_path / "Q7.json").write_text(text, "utf-8")
    with pytest.raises(InputError, match=cause):
        read_questions(tmp_path)


@needs_data
def test_the_official_questions_load_and_leak_and_the_oracle_answers_them(tmp_path):
    with tarfile.open(DATA / "amb/amb.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    report = evaluate_amb(tmp_path / "AMB", "oracle")
    assert (report["all"]["questions"], report["Q2"]["questions"], report["unscored"]["questions"]) == (13941, 3466, 0)
    assert [report[template]["blind"] for template in ("Q7", "Q8")] == pytest.approx([91.4, 95.6], abs=1)
    assert min(report[template]["accuracy"] for template in ("Q4", "Q6")) >= 90
