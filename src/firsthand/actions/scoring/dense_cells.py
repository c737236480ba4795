"""The cells of the usual table of dense anticipation: how much of a video is observed, and how much is predicted."""

OBSERVED_PERCENT = (20, 30)
PREDICTED_PERCENT = (10, 20, 30, 50)


def cell_name(observed_percent: int, predicted_percent: int) -> str:
    return f"obs{observed_percent}_pred{predicted_percent}"


def cell_span(frames: int, observed_percent: int, predicted_percent: int) -> tuple[int, int]:
    """Return the start and the end of the frames that are scored, rounded as the usual script rounds them."""
    observed = observed_percent / 100
    predicted = predicted_percent / 100
    return int(observed * frames), int((observed + predicted) * frames)
