import json
from pathlib import Path

import pytest

from firsthand import SettingError


@pytest.mark.parametrize(
    ("question", "arguments", "cause"),
    [
        ("when", {"object": "red mog"}, "nearest are 'Red Mug', 'knife'"),
        ("when", {"object": 99}, "no object 99"),
        ("when", {"object": 10**30}, "no object 1000"),
        ("when", {}, "needs one subject"),
        ("with", {"place": 1}, "needs one subject: object or image or text"),
        ("wher", {"object": 1}, "'where'"),
        ("sequence", {"object": 1}, "takes no object"),
        ("during", {"object": 1}, "needs one subject: action"),
        ("when", {"object": 1, "at": 5}, "only after, before, at take a time"),
        ("at", {}, "needs a time"),
        ("at", {"at": 5}, "which recording"),
        ("at", {"at": 500, "recording": 1}, "outside recording 1"),
        ("at", {"at": "soon"}, "not a time"),
        ("at", {"at": "9" * 400 + ":00", "recording": 1}, "not a time"),
        ("at", {"at": "1e400", "recording": 1}, "a time must be"),
        ("at", {"at": 10**400, "recording": 1}, "a time must be"),
        ("at", {"at": "0001-01-01 00:00"}, "the year must be"),
        ("when", {"object": 1, "tag": "P03"}, "participant=P0"),
        ("when", {"object": 1, "date": "5/1/26"}, "not a day"),
        ("when", {"object": 1, "recording": "vid"}, "video1.mp4"),
    ],
)
def test_a_wrong_question_says_why(study, question, arguments, cause):
    study.rename("Red Mug", object=1)
    study.rename("knife", object=2)
    with pytest.raises(SettingError, match=cause):
        study.ask(question, **arguments)


def test_the_command_prints_a_table_or_json_with_pictures(run, own_memory, tmp_path):
    own_memory.rename("\u202e<b>=1+1", object=1)
    assert "\\u202e<b>=1+1" in run("ask", own_memory.path, "when", "--object", 1).stdout
    printed = run("ask", own_memory.path, "left", "--object", 1, "--json", "--pictures", tmp_path / "p")
    answer = json.loads(printed.stdout)
    assert answer["match"]["object"] == 1 and {"recording", "start_s", "end_s"} < set(answer["results"][0])
    picture = Path(answer["results"][0]["picture"]).read_bytes()
    assert picture == own_memory.ask("left", object=1).results[0].picture()


def test_a_picture_that_was_edited_is_replaced_only_on_request(run, own_memory, tmp_path):
    command = ["ask", own_memory.path, "last-left", "--object", 1, "--json", "--pictures", tmp_path / "p"]
    file = Path(json.loads(run(*command).stdout)["results"][0]["picture"])
    picture = file.read_bytes()
    assert run(*command).exit_code == 0
    file.write_bytes(b"with an arrow drawn on it")
    assert "--overwrite" in run(*command).stderr and file.read_bytes() != picture
    assert run(*command, "--overwrite").exit_code == 0 and file.read_bytes() == picture


def test_a_match_and_a_total_have_the_fields_of_their_json(small_memory):
    answer = small_memory.ask("where", object=1)
    assert (answer.match.object, answer.match.place, answer.totals[0].place) == (1, None, 2)
    assert small_memory.ask("visited", place=3).match.place == 3


def test_a_name_is_found_however_its_accents_are_encoded(small_memory):
    small_memory.rename("caf\u00e9 cup", object=2)
    typed = "CAFE\u0301  cup"
    assert small_memory.ask("when", object=typed).match.id == 2
    assert small_memory.ask("when", text=typed).match.id == 2
