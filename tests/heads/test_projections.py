"""Fitting the projections."""

import numpy as np
import torch

from firsthand.heads.projections import fit_objects
from firsthand.perception.features import Projection


def test_a_projection_plays_down_what_varies_within_a_thing():
    generator = torch.Generator().manual_seed(0)
    things = torch.randn(300, 160, generator=generator)
    pose = torch.randn(160, generator=generator)
    views = things[:, None] + 3 * torch.randn(300, 2, 1, generator=generator) * pose
    projection = Projection(160)

    def likeness_of_unseen_things():
        features = projection(views[200:])
        return np.mean(np.sum(features[:, 0] * features[:, 1], axis=1))

    assert likeness_of_unseen_things() < 0.5
    fit_objects(projection, [(thing, view) for thing in range(200) for view in views[thing]])
    assert likeness_of_unseen_things() > 0.8
