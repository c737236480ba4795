"""Which samples are left out."""

from itertools import pairwise

import firsthand
from firsthand.perception.observer import observe
from firsthand.store.reader import reading
from firsthand.video.frame import Frame


def sampled_times_s(pictures, detector):
    frames = [Frame(number / 4, picture) for number, picture in enumerate(pictures)]
    chunks = observe(frames, detector, is_paced=True)
    return [observation.time_s for chunk in chunks for observation in chunk.observations]


def test_a_steady_hold_is_sampled_half_as_often_and_anew_in_each_chunk(scene, detector):
    times_s = sampled_times_s([scene.shot(5.0).picture] * 44, detector)
    assert times_s == sorted([0.25, 10.25, *(number / 2 for number in range(22))])


def test_a_change_of_hold_brings_back_every_sample_and_no_choice_sees_the_future(scene, detector):
    holding = scene.shot(5.0).picture
    free = scene.shot(0.5).picture
    assert sampled_times_s([holding] * 4 + [free] * 4, detector) == [0, 0.25, 0.5, 1, 1.25, 1.5]


def test_a_named_sample_rate_is_kept_evenly_and_stays_with_the_memory(clip, detector, tmp_path):
    def longest_steps_s(memory):
        steps_s = []
        with reading(memory.path) as reader:
            for recording in reader.recordings():
                times_s = [observation.time_s for observation in reader.observations(recording.id)]
                steps_s.append(max(later - earlier for earlier, later in pairwise(times_s)))
        return steps_s

    first = clip("a.mp4", 3, 5.5)
    second = clip("b.mp4", 3.25, 5.5)
    assert longest_steps_s(firsthand.index(first, tmp_path / "paced", detector=detector)) == [0.5]
    firsthand.index(first, tmp_path / "even", detector=detector, sample_hz=4)
    assert longest_steps_s(firsthand.index(second, tmp_path / "even", detector=detector)) == [0.25, 0.25]
    paper = firsthand.index(first, tmp_path / "paper", detector=detector, settings=firsthand.PAPER)
    assert longest_steps_s(paper) == [0.25]
