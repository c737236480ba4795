"""From frames to observations: motion, tracking and features."""

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from support import noise

import firsthand
from firsthand.base.geometry import clipped, iou
from firsthand.perception.boxes import mask_boxes
from firsthand.perception.observer import observe
from firsthand.video.frame import Frame


def true_box(mask):
    return clipped(mask_boxes(torch.from_numpy(mask)).tolist())


def observed(pictures, detector):
    frames = [Frame(number / 4, picture) for number, picture in enumerate(pictures)]
    return [observation for chunk in observe(frames, detector) for observation in chunk.observations]


@pytest.mark.parametrize("step", [0, 40, -80])
def test_camera_motion_follows_a_pan(detector, step):
    wide = noise(1, (64, 27))[0].resize((640, 270))
    first, second = observed([wide.crop((80 + shift, 0, 560 + shift, 270)) for shift in (0, step)], detector)
    assert first.motion is None
    assert second.motion.dx == pytest.approx(-step / 480, abs=0.03)
    assert second.motion.speed == pytest.approx(4 * abs(step) / 480, abs=0.15)


def test_the_tracker_still_sees_a_thing_that_was_put_down(scene, detector):
    bottle = next(hold for hold in scene.script.holds if hold.object == "bottle")
    where = true_box(scene.shot(bottle.end_s - 0.01).masks["bottle"])
    seen = observed([scene.shot(bottle.end_s + step / 4).picture for step in range(-3, 4)], detector)
    candidates = seen[-1].candidates
    assert not any(candidate.hand == "right" and candidate.score > 0.5 for candidate in candidates)
    assert any(iou(candidate.box, where) > 0.4 for candidate in candidates if candidate.hand is None)


def test_a_fisheye_rim_does_not_make_places_alike(scene, detector):
    rim = Image.new("1", (640, 360))
    ImageDraw.Draw(rim).ellipse((0, 0, 640, 360), 1)
    pictures = [Image.composite(scene.shot(time_s).picture, Image.new("RGB", rim.size), rim) for time_s in (1, 24.5)]
    kitchen, workshop = observed(pictures, detector)
    assert kitchen.scene @ workshop.scene < firsthand.Settings().leave_similarity


def test_a_blank_picture_gives_finite_values(detector):
    for observation in observed([Image.new("RGB", (64, 48))] * 2, detector):
        assert np.isfinite(observation.scene).all()
        assert not observation.hands


def test_the_large_backbone_changes_the_features_and_no_box(scene, detector):
    large = firsthand.Detector(large=True)
    pictures = [scene.shot(time_s).picture for time_s in (3.0, 34.5, 27.0)]  # the mug at two places, the hammer
    seen = observed(pictures, large)
    for with_large, with_small in zip(seen, observed(pictures, detector), strict=True):
        assert with_large.hands == with_small.hands

    def feature_in_left_hand(observation):
        return next(candidate.feature for candidate in observation.candidates if candidate.hand == "left")

    mug, mug_again, hammer = map(feature_in_left_hand, seen)
    assert mug @ mug_again > firsthand.Settings().object_similarity > mug @ hammer
    assert len(seen[0].class_token) == 768 and large.features_id != detector.features_id
