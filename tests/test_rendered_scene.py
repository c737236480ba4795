"""The whole product against exact truth. This says that the parts fit, not how real footage fares."""

import json

import pytest


def test_the_memory_tells_the_story_of_the_scene(scene, scene_memory, run, tmp_path):
    script = scene.script
    rows = [(hold.start_s, hold.end_s, hold.hand, hold.object) for hold in script.holds]
    rows += [(visit.start_s, min(visit.end_s, script.duration_s), "place", visit.place) for visit in script.visits]
    lines = ["recording,start_s,end_s,track,label", *(",".join(map(str, ("scene.mp4", *row))) for row in rows)]
    (tmp_path / "truth.csv").write_text("\n".join(lines), encoding="utf-8")
    result = run("evaluate", "timeline", scene_memory.path, tmp_path / "truth.csv", "--json")
    for scores in json.loads(result.stdout).values():
        assert (scores["delta_n"], scores["pair_f1"]) == (0, 1)
        assert min(scores["aiou_p"], scores["aiou_gt"]) > 0.8
    assert (len(scene_memory.objects()), len(scene_memory.places())) == (4, 3)
    assert scene_memory.summary().duration_s == pytest.approx(script.duration_s, abs=0.1)
