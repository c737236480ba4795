"""Not decoding the frames that are neither sampled nor referred to. The sampled ones come out the same."""

import math
from collections.abc import Callable, Iterable, Iterator

import av

HEVC_LAYERS_BYTE = 21
SLOTS_KEPT = 64


def can_thin(stream: av.VideoStream, first: av.VideoFrame) -> bool:
    """Return whether the decoder can be trusted to skip only frames that no other refers to."""
    codec = stream.codec_context
    if first.interlaced_frame:  # each field may have a packet of its own
        return False
    if codec.name == "hevc":  # FFmpeg also takes a frame for unreferenced if only a higher temporal layer needs it
        header = codec.extradata or b""
        return len(header) > HEVC_LAYERS_BYTE and header[0] == 1 and (header[HEVC_LAYERS_BYTE] >> 3) & 7 == 1
    return codec.name == "h264"


def thin_packets(packets: Iterable[av.Packet], first_s: float, slot_of: Callable[[float], int]) -> Iterator[av.Packet]:
    """Yield the packets, and tell the decoder before each whether it may skip it.

    It may once it has had an earlier frame of the same slot, which is sampled in its stead, and a later frame, so
    that the last one still gives the length.
    """
    earliest_s: dict[int, float] = {}
    latest_s = -math.inf
    last_dts = -math.inf
    is_orderly = True
    for packet in packets:
        if packet.size and packet.dts is not None:
            if packet.dts < last_dts:  # after a jump back, timestamps no longer tell a frame's slot
                is_orderly = False
            last_dts = packet.dts

        is_spare = False
        unit = packet.time_base
        if is_orderly and packet.pts is not None and not packet.is_discard and unit:
            time_s = packet.pts * unit.numerator / unit.denominator - first_s
            if time_s >= 0:
                slot = slot_of(time_s)
                earliest_s[slot] = min(earliest_s.get(slot, time_s), time_s)
                latest_s = max(latest_s, time_s)
                is_spare = earliest_s[slot] < time_s < latest_s
                earliest_s.pop(slot - SLOTS_KEPT, None)
        if packet.stream is not None:
            packet.stream.codec_context.skip_frame = "NONREF" if is_spare else "DEFAULT"
        yield packet
