"""The fold's settings are checked."""

import pytest

from firsthand import SettingError, Settings


@pytest.mark.parametrize(
    "change",
    [{"nonsense": 1}, {"free_s": -1}, {"free_s": float("nan")}, {"match_iou": 2}, {"use_tracker": 1.0}],
)
def test_a_wrong_setting_is_named(change):
    with pytest.raises(SettingError, match=next(iter(change))):
        Settings().changed(**change)
