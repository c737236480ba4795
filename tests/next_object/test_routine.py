import json
import struct

import pytest
from support import memory_of, routine

from firsthand import ModelError


@pytest.fixture
def memory(tmp_path):
    """Two recordings of one routine, with no labels."""
    first, _ = routine(18)
    second, _ = routine(3, seed=1)
    return memory_of(tmp_path / "m", first, second)


def test_with_no_labels_it_learns_what_is_picked_up_next_and_where(run, memory, tmp_path):
    model = tmp_path / "model"
    held_out = memory.train_actions("next", model)["held_out"]
    assert "Held out" in run("actions", "train", memory.path, "--task", "next", "-o", model).stdout
    assert held_out["accuracy"] == 100
    assert held_out["baseline"]["accuracy"] < 50

    _, steps = routine(3, seed=1)
    for step, object, place in [(3, 2, 2), (4, 3, 2), (5, 1, 1)]:
        _, end_s, _ = steps[step]
        for command in (["anticipate"], ["predict", model]):
            printed = run("actions", *command, memory.path, "--recording", 2, "--at", end_s - 1, "--json")
            best = json.loads(printed.stdout)["next"][0]
            assert (best["object"], best["place"]) == (object, place)
            assert best["probability"] > 0.7


@pytest.mark.parametrize("weight", [float("nan"), float("inf"), 1e308])
def test_a_routine_whose_scores_would_not_be_finite_is_refused(memory, tmp_path, weight):
    model = tmp_path / "model"
    memory.train_actions("next", model)
    model.write_bytes(model.read_bytes()[:-8] + struct.pack("<d", weight))
    with pytest.raises(ModelError, match="damaged"):
        memory.predict_actions(model)
