"""Not decoding the frames that are neither sampled nor referred to. The sampled ones come out the same."""

import math
from collections.abc import Callable, Iterable, Iterator

import av

HEVC_LAYERS_BYTE = 21


def can_thin(stream: av.VideoStream, first: av.VideoFrame) -> bool:
    codec = stream.codec_context
    if first.interlaced_frame:  # each field may have a packet of its own
        return False
    if codec.name == "hevc":  # FFmpeg also takes a frame for unreferenced if only a higher temporal layer needs it
        header = codec.extradata or b""
        return len(header) > HEVC_LAYERS_BYTE and header[0] == 1 and (header[HEVC_LAYERS_BYTE] >> 3) & 7 == 1
    return codec.name == "h264"


def thinned(packets: Iterable[av.Packet], first_s: float, slot_of: Callable[[float], int]) -> Iterator[av.Packet]:
    """Tells the decoder, before each packet, whether it may pass it over.

    It may once it has had an earlier frame of the same slot, which is sampled in its stead, and a later frame, so
    that the last one still gives the length.
    """
    earliest_s: dict[int, float] = {}
    latest_s, last_dts, is_orderly = -math.inf, -math.inf, True
    for packet in packets:
        is_spare = False
        if packet.size and packet.dts is not None:  # after a jump back, timestamps no longer tell a frame's slot
            is_orderly, last_dts = is_orderly and packet.dts >= last_dts, packet.dts
        if is_orderly and packet.pts is not None and not packet.is_discard and (unit := packet.time_base):
            time_s = packet.pts * unit.numerator / unit.denominator - first_s
            if time_s >= 0:
                slot = slot_of(time_s)
                earliest_s[slot], latest_s = min(earliest_s.get(slot, time_s), time_s), max(latest_s, time_s)
                is_spare = earliest_s[slot] < time_s < latest_s
                earliest_s.pop(slot - 64, None)
        if packet.stream is not None:
            packet.stream.codec_context.skip_frame = "NONREF" if is_spare else "DEFAULT"
        yield packet
