import csv
import json
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from support import kitchen, memory_of, random_observations

from firsthand import Action, InputError, Settings
from firsthand.cli import main
from firsthand.corrections.actions import store_predictions
from firsthand.store.writer import writing


@pytest.fixture
def memory(tmp_path):
    memory = memory_of(tmp_path / "m", kitchen())
    add_actions(memory)
    return memory


def add_actions(memory):
    memory.add_action(1, 1.00049, 4.0004, "hold")
    memory.add_action(1, 4.0004, 6, "hold")
    with writing(memory.path) as writer:
        store_predictions(writer, {1: [Action(0, 1, 6, 9.12345, "pour (slowly)", predicted=True)]})
        writer.commit()


class Sheet:
    """A CSV export, edited as in a spreadsheet."""

    def __init__(self, memory, **filters):
        (self.path,) = memory.export(memory.path.with_suffix(".csv"), **filters)
        self.memory = memory
        self.rows = list(csv.DictReader(self.path.read_text(encoding="utf-8-sig").splitlines()))
        self.holds = [row for row in self.rows if row["kind"] == "interaction"]

    def bring_back(self, **options):
        with self.path.open("w", newline="", encoding="utf-8") as file:
            table = csv.DictWriter(file, list(self.rows[0]))
            table.writeheader()
            table.writerows(self.rows)
        return self.memory.import_coding(self.path, **options)


def holds(memory):
    labels = {thing.id: thing.label for thing in memory.objects()}
    return [(hold.start_s, hold.end_s, labels[hold.object], hold.checked) for hold in memory.interactions()]


@pytest.mark.parametrize("suffix", [".csv", ".eaf", ".boris"])
def test_a_file_without_edits_changes_nothing(tmp_path, suffix):
    memory = memory_of(tmp_path / "m", random_observations(1), random_observations(2))
    add_actions(memory)
    memory.rename("=mug (red), big", object=1)
    memory.rename("=mug (red), big", object=2)
    memory.add(1, 0.33333, 20.0005, hand="left", name="None")
    first = memory.interactions(hand="right")[0]
    memory.cut(first.start_s + 0.10051, interaction=first.id)
    memory.check(recording=1, start_s=30.0004, end_s=35)
    for number, filters in enumerate(
        [{}, {"hand": "left"}, {"object": 3}, {"start": 10, "end": 20}, {"checked": True}]
    ):
        files = memory.export(tmp_path / f"{number}{suffix}", recording=1, **filters)
        if number == 4:
            memory.merge(objects=[3, 4])
            memory.delete(interaction=first.id)
        before = memory.timeline(), memory.corrections()
        changes = memory.import_coding(files)
        assert (changes.count, changes.conflicts) == (0, [])
        assert (memory.timeline(), memory.corrections()) == before


def test_edits_are_made_exactly_once_and_undone_in_one_step(memory):
    before = memory.timeline()
    sheet = Sheet(memory)
    first, second, third, last = sheet.holds
    first["end_s"] = "8.123"
    second["object_name"] = "bowl"
    last["object_name"] = "cup"
    sheet.rows.remove(third)
    sheet.rows.append(second | {"start_s": "20", "end_s": "21.5"})
    next(row for row in sheet.rows if row["predicted"] == "True")["predicted"] = "False"

    changes = sheet.bring_back(coder="Ana")
    assert holds(memory) == [
        (0, 8.123, "object 1", True),
        (6, 12, "bowl", True),
        (20, 21.5, "bowl", True),
        (25, 28, "cup", True),
    ]
    assert (changes.renamed, len(changes.added), len(changes.deleted)) == (["object 2 to bowl"], 1, 1)
    assert not memory.actions(predicted=True)
    assert {time.coder for time in memory.timeline().checked_time} == {"Ana"}
    assert sheet.bring_back().count == 0
    memory.undo()
    assert memory.timeline() == before


def test_a_file_can_be_edited_and_imported_again(memory):
    sheet = Sheet(memory)
    sheet.holds[0]["end_s"] = "8"
    sheet.rows.append(sheet.holds[1] | {"start_s": "20", "end_s": "21"})
    sheet.bring_back()
    sheet.holds[0]["end_s"] = "7"
    sheet.rows[-1]["end_s"] = "22"
    assert not sheet.bring_back().conflicts
    assert [hold[:2] for hold in holds(memory)] == [(0, 7), (6, 12), (15, 18), (20, 22), (25, 28)]


def test_a_visit_that_gave_way_does_not_come_back(memory):
    sheet = Sheet(memory)
    first, second, *_ = (row for row in sheet.rows if row["kind"] == "visit")
    first["end_s"] = float(second["start_s"]) + 1
    sheet.bring_back()
    assert [visit.checked for visit in memory.visits()[:2]] == [True, False]
    assert sheet.bring_back().count == 0


def test_later_corrections_stay_and_clashes_are_reported(memory):
    sheet = Sheet(memory)
    first, second, third, _ = memory.interactions()
    memory.adjust(interaction=first.id, end_s=9)
    memory.delete(interaction=third.id)
    memory.rename("bowl", object=second.object)
    memory.add(1, 20, 21, hand="right", name="lid")
    sheet.holds[0]["end_s"] = "5"
    sheet.holds[1]["end_s"] = "11"
    assert len(sheet.bring_back().conflicts) == 1
    assert holds(memory)[:3] == [(0, 9, "object 1", True), (6, 11, "bowl", True), (20, 21, "lid", True)]


def test_a_filtered_file_deletes_only_its_own(memory):
    sheet = Sheet(memory, start=14)
    sheet.rows.remove(sheet.holds[0])
    sheet.rows.append(sheet.holds[0] | {"start_s": "20", "end_s": "21"})
    sheet.bring_back()
    assert [hold[0] for hold in holds(memory)] == [0, 6, 20, 25]


def test_a_file_from_before_a_rebuild_is_refused(memory):
    sheet = Sheet(memory)
    memory.rebuild(Settings(object_score=1))
    with pytest.raises(InputError, match="--as-is"):
        sheet.bring_back()
    sheet.bring_back(as_is=True)
    assert [hold[0] for hold in holds(memory)] == [0, 6, 15, 25]


def test_a_file_without_stamps_leaves_corrections_alone(memory):
    sheet = Sheet(memory)
    for row in sheet.rows:
        del row["stamp"]
    memory.delete(interaction=memory.interactions()[0].id)
    sheet.rows.remove(sheet.holds[1])
    assert len(sheet.bring_back().conflicts) == 1
    assert [hold[0] for hold in holds(memory)] == [15, 25]


def test_in_elan_an_emptied_tier_deletes_and_a_missing_one_does_not(memory, tmp_path):
    (path,) = memory.export(tmp_path / "a.eaf")
    document = ElementTree.parse(path)
    tiers = {tier.get("TIER_ID"): tier for tier in document.iterfind("TIER")}
    document.getroot().remove(tiers["right hand"])
    tiers["left hand"][:] = []
    document.write(path)
    result = CliRunner().invoke(main, ["import", str(memory.path), str(path)])
    assert result.output.count("deleted: recording 1, left") == 2
    assert [hold.hand for hold in memory.interactions()] == ["right", "right"]


@pytest.mark.parametrize("label", ["mug? (object 2)", "mug? object 2", "mug?", "Object 2"])
def test_a_guess_is_no_name(memory, label):
    sheet = Sheet(memory)
    sheet.holds[1]["object_name"] = label
    assert sheet.bring_back().count == 0


def test_a_boris_table_of_one_hand_changes_only_that_hand(memory, tmp_path):
    (project,) = memory.export(tmp_path / "a.boris")
    (observation,) = json.loads(project.read_text())["observations"].values()
    table = tmp_path / "events.tsv"
    table.write_text(
        "Observation id\tDescription\tSource\tSubject\tBehavior\tModifier #1\tStart (s)\tStop (s)\n"
        f"video1\t{observation['description']}\tplayer #1:/gone/video1.mp4\tleft hand\thold\tobject 2\t6.000\t11.250\n"
    )
    memory.import_coding(table)
    assert holds(memory) == [(0, 10, "object 1", False), (6, 11.25, "object 2", True), (15, 18, "object 3", False)]
    assert (len(memory.visits()), len(memory.actions())) == (3, 3)


def test_boris_edits_come_back(memory, tmp_path):
    (path,) = memory.export(tmp_path / "a.boris")
    project = json.loads(path.read_text())
    (observation,) = project["observations"].values()
    for event in observation["events"]:
        event[3] = event[3].replace("place 2", "sink")
    observation["events"] += [[time_s, "left hand", "left hand checked", "", ""] for time_s in (0, 7)]
    path.write_text(json.dumps(project))
    assert memory.import_coding(path).renamed == ["place 2 to sink"]
    assert [hold[3] for hold in holds(memory)] == [False, True, False, False]
