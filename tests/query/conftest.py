from datetime import UTC, datetime

import pytest
from support import kitchen, memory_of


@pytest.fixture
def study(tmp_path):
    """Two tagged recordings of the kitchen. The first was made later, and runs past midnight."""
    started = [datetime(2026, 5, 2, 23, 59, 40, tzinfo=UTC), datetime(2026, 5, 1, 9, 0, tzinfo=UTC)]
    memory = memory_of(tmp_path / "m", kitchen(), kitchen(), started=started)
    memory.set_tags(1, ["participant=P01", "night"])
    memory.set_tags("VIDEO2", ["participant=P02"])
    return memory
