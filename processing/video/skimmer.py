"""Decoding a video quickly, by passing over in-between frames in which nothing new can be."""

from typing import Any

from processing.video.opening import decoded, is_avi

# The filter only smooths the edges of blocks, which no miniature shows.
_QUICK_DECODING = {"skip_loop_filter": "all", "flags2": "+fast"}
_SLOWEST_SKIMMED_HZ = 20
_UNUSUAL = 2.0  # times larger or smaller


class Skimmer:
    """Encoders predict about half of all frames from both neighbours, and nothing from them.

    A cut or a flash makes such a frame, or the neighbour that was sent before it, take far more or
    fewer bytes than the last ones like it. Those are decoded.
    """

    def __init__(self, video: Any, rate_hz: float | None, threads: int) -> None:
        self._context = video.codec_context
        self._context.options = dict(_QUICK_DECODING)
        self._context.thread_type, self._context.thread_count = "AUTO", threads
        self._skims = (rate_hz or 0) >= _SLOWEST_SKIMMED_HZ and not is_avi(video)
        self._latest_pts: int | None = None
        self._place = 0  # how many in-between frames have come since the latest frame
        self._usual_sizes: dict[int, float] = {}  # by place
        self._alert = self._skipping = False

    def frames(self, packet: Any) -> list[Any]:
        skip = self._skims and packet.pts is not None and self._is_dull(packet)
        if skip != self._skipping:
            self._skipping, self._context.skip_frame = skip, "NONREF" if skip else "DEFAULT"
        return decoded(packet)

    def _is_dull(self, packet: Any) -> bool:
        if self._latest_pts is None or packet.pts > self._latest_pts:
            self._latest_pts, self._place, self._alert = packet.pts, 0, False
        else:
            self._place += 1
        usual = self._usual_sizes.get(self._place, 0)
        self._alert |= packet.is_keyframe or not usual / _UNUSUAL < packet.size < usual * _UNUSUAL
        if not packet.is_keyframe:
            self._usual_sizes[self._place] = (packet.size * (usual or packet.size)) ** 0.5
        return self._place > 0 and not self._alert
