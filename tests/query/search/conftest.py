import pytest


@pytest.fixture
def held(scene_memory):
    """For each interaction, its object and a moment late in it with the box."""
    return [(hold.object, *hold.boxes[-3:][0]) for hold in scene_memory.interactions()]
