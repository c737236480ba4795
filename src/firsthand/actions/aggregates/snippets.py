"""Equations 1 to 3: which frames each recent and spanning snippet covers.

Snippets are given as their first frames and their ends, each [windows, snippets of all scales].
"""

import numpy as np

from firsthand.actions.data.windows import Windows
from firsthand.actions.settings import ActionSettings

SAMPLED_FRAMES_BY_POOLING = {"sample": 1, "gru": 8, "bilstm": 8}  # the other poolings read all of a snippet's frames


def snippet_counts(settings: ActionSettings) -> list[int]:
    """Return the number of snippets in each scale: first the recent scales, then the spanning ones."""
    return [settings.recent_snippets] * len(settings.recent_s) + list(settings.spanning_snippets)


def past_snippets(cuts: np.ndarray, fps: np.ndarray, settings: ActionSettings) -> tuple[np.ndarray, np.ndarray]:
    """Return the snippets for anticipation. Every scale ends at the cut, which is a frame number."""
    recent_reaches = [np.maximum(seconds * fps, 1) for seconds in settings.recent_s]
    spanning_reach = np.minimum(settings.spanning_s * fps, settings.spanning_share * cuts)
    reaches = recent_reaches + [spanning_reach] * len(settings.spanning_snippets)
    return _divide([(np.maximum(cuts - reach, 0), cuts) for reach in reaches], settings)


def surrounding_snippets(
    windows: Windows, fps: np.ndarray, frames: np.ndarray, settings: ActionSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Return the snippets of section 5.5, where each scale is the window with a margin on both sides.

    `frames` is the length of each window's video, whose first and last frame repeat outwards.
    """
    recent_margins = [np.minimum(seconds * fps, frames) for seconds in settings.recent_s]
    recent_spans = [(windows.start - margin, windows.end + margin) for margin in recent_margins]
    spanning_margin = np.minimum(settings.spanning_s * fps, frames)
    spanning_span = (np.maximum(windows.start - spanning_margin, 0), np.minimum(windows.end + spanning_margin, frames))
    starts, ends = _divide(recent_spans + [spanning_span] * len(settings.spanning_snippets), settings)
    return starts.clip(0, frames[:, None] - 1), ends.clip(1, frames[:, None])


def sampled_frames(starts: np.ndarray, ends: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return `count` spans of one frame, spread evenly through each snippet: [windows, snippets * count]."""
    lengths = (ends - starts)[..., None]
    frames = starts[..., None] + lengths * (2 * np.arange(count) + 1) // (2 * count)
    frame_ends = np.minimum(frames + 1, ends[..., None])
    return frames.reshape(len(starts), -1), frame_ends.reshape(len(starts), -1)


def _divide(spans: list[tuple[np.ndarray, np.ndarray]], settings: ActionSettings) -> tuple[np.ndarray, np.ndarray]:
    """Divide each scale's span into equal snippets. Where it has too few frames, neighbours share a frame."""
    starts = []
    ends = []
    for (span_start, span_end), count in zip(spans, snippet_counts(settings), strict=True):
        first = np.rint(span_start).astype(int)[:, None]
        end = np.rint(span_end).astype(int)[:, None]
        edges = first + (end - first) * np.arange(count + 1) // count
        starts.append(edges[:, :-1])
        ends.append(np.minimum(np.maximum(edges[:, 1:], edges[:, :-1] + 1), end))
    return np.hstack(starts), np.hstack(ends)
