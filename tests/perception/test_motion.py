import pytest
import torch
from torch.nn import functional as F

from firsthand.perception.heads import patch_centres
from firsthand.perception.motion import camera_motion

ROWS = 14
COLUMNS = 24
WIDTH = 384


@pytest.mark.parametrize("shift", [0, 2, 6, 12])
def test_a_fast_pan_is_read_in_full_where_tokens_say_more_of_position_than_of_content(shift):
    generator = torch.Generator().manual_seed(shift)
    world = torch.randn(ROWS, COLUMNS + shift, WIDTH, generator=generator)
    position = 4 * torch.cos(torch.pi * patch_centres(ROWS, COLUMNS)) @ torch.randn(2, WIDTH, generator=generator)
    views = world[:, :COLUMNS], world[:, shift:]
    before, after = (F.normalize(view + position.unflatten(0, (ROWS, COLUMNS)), dim=-1) for view in views)
    motion = camera_motion(before, after, torch.ones(ROWS, COLUMNS, dtype=torch.bool), 0.25, COLUMNS / ROWS)
    assert motion.dx == pytest.approx(-shift / COLUMNS, abs=0.01)
    assert motion.speed == pytest.approx(4 * shift / COLUMNS, abs=0.04)
