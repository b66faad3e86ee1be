"""What a video, sound or picture is, and whether browsers can show it as it is."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from processing.errors import BrokenFile, InputError
from processing.video.opening import (
    decoded,
    frames_of,
    is_avi,
    opened,
    picture_stream,
    read_picture,
)

_PICTURE_TYPES = {"JPEG": "jpeg", "MPO": "jpeg", "PNG": "png", "WEBP": "webp", "GIF": "gif"}
BROWSER_CODECS = {
    "video/mp4": ({"h264"}, {"aac", "mp3"}),
    "video/webm": ({"vp8", "vp9"}, {"opus", "vorbis"}),
}
# Browsers seek exactly in these. In an MP3 they only estimate where a time lies.
_BROWSER_SOUNDS = {("wav", "pcm_s16le"): "audio/wav", ("flac", "flac"): "audio/flac"}
_BROWSER_PIXELS = {"yuv420p", "yuvj420p"}
_TS_SYNC, _TS_PACKETS = (
    0x47,
    {188: 188, 192: 188, 204: 204},
)  # sizes, and the bytes from each sync on
_SHORT_BY_S = 0.5  # a whole file may end a little before its header says


@dataclass(frozen=True)
class Media:
    still: bool
    width: int  # as shown: after rotation, in square pixels
    height: int
    codec: str
    # The type to serve the file as. None: browsers need `transcode` (for a picture, `poster`).
    content_type: str | None
    duration_s: float | None = None
    frame_rate_hz: float | None = None
    start_s: float = 0.0  # the first frame's timestamp in the file
    has_audio: bool = False
    interlaced: bool = False

    @property
    def playable(self) -> bool:
        return self.content_type is not None

    @property
    def is_sound(self) -> bool:
        return not self.width

    def share_at(self, packet: Any) -> float:
        """How far through the file a packet is."""
        time_s = float((packet.pts or 0) * packet.time_base) if packet.size else 0
        return (time_s - self.start_s) / (self.duration_s or 1)


def probe(path: Path) -> Media:
    if (picture := read_picture(path)) is not None:
        image, codec = picture
        content_type = f"image/{_PICTURE_TYPES[codec]}" if codec in _PICTURE_TYPES else None
        return Media(True, image.width, image.height, codec.lower(), content_type)
    # One after the other, as each opening holds the file's whole index.
    media = _as_it_starts(path)
    return replace(media, duration_s=_end_s(path) - media.start_s)


def _as_it_starts(path: Path) -> Media:
    with opened(path) as source:
        if (video := picture_stream(source)) is None:
            return _sound(path, source)
        first = next(frames_of(source), None)
        if first is None:
            raise InputError(f"{path.name} has no frame that can be decoded. Export it again.")
        start_s = 0.0 if is_avi(video) else first.time or 0.0
        rate = video.average_rate or video.guessed_rate
        width, height = _shown_size(video, first)
        as_it_is = abs(start_s) < 0.02 and not first.interlaced_frame
        return Media(
            still=False,
            width=width,
            height=height,
            codec=video.codec_context.codec.canonical_name,
            content_type=_content_type(path, source) if as_it_is else None,
            frame_rate_hz=float(rate) if rate else None,
            start_s=start_s,
            has_audio=bool(source.streams.audio),
            interlaced=first.interlaced_frame,
        )


def _sound(path: Path, source: InputContainer) -> Media:
    audio: Any = source.streams.audio[0]
    packets = source.demux(audio)
    first = next((frame for packet in packets for frame in decoded(packet)), None)
    if first is None:
        raise InputError(f"{path.name} has no sound that can be decoded. Export it again.")
    codec, start_s = audio.codec_context.codec.canonical_name, first.time or 0.0
    content_type = _BROWSER_SOUNDS.get((source.format.name, codec))
    return Media(False, 0, 0, codec, content_type, start_s=start_s, has_audio=True)


def fits(stream: Any, codecs: set[str]) -> bool:
    context = stream.codec_context
    if context is None or context.codec.canonical_name not in codecs:
        return False
    return stream.type == "audio" or context.pix_fmt in _BROWSER_PIXELS


def _content_type(path: Path, source: InputContainer) -> str | None:
    # FFmpeg has one demuxer for MP4 and QuickTime, and one for WebM and Matroska.
    with path.open("rb") as file:
        head = file.read(64)
    if head[4:8] == b"ftyp" and head[8:10] != b"qt":
        content_type = "video/mp4"
    elif b"webm" in head:
        content_type = "video/webm"
    else:
        return None
    video_codecs, audio_codecs = BROWSER_CODECS[content_type]
    playable = fits(picture_stream(source), video_codecs) and all(
        fits(audio, audio_codecs) for audio in source.streams.audio[:1]
    )
    # A browser cannot seek in a file that does not state its length, as screen recorders leave it.
    return content_type if playable and source.duration else None


def _end_s(path: Path) -> float:
    """When the last frame ends. Headers often give the sound's length, a guess or nothing."""
    with opened(path) as source:
        video, frame = picture_stream(source), 0
        if video:
            frame = 1 / (video.average_rate or video.guessed_rate or 25) / video.time_base
        video = video or source.streams.audio[0]
        ends: dict[Any, Any] = {video: frame}
        cut = False
        for packet in source.demux():
            cut = packet.is_corrupt if packet.size else cut
            stamp = packet.dts if is_avi(video) else packet.pts
            if stamp is not None and not packet.is_discard:
                length = packet.duration or (frame if packet.stream is video else 0)
                ends[packet.stream] = max(ends.get(packet.stream, stamp), stamp + length)
        if source.format.name == "mpegts" and (cut or _stops_within_a_frame(path, source)):
            raise BrokenFile(
                f"{path.name} is cut short: it stops in the middle of a frame. Copy it again. If "
                "it was recorded that way, export it as MP4."
            )
        found_s = float(max(end * stream.time_base for stream, end in ends.items()))
        if (missing_s := _stated_s(source, video) - found_s) > (0 if cut else _SHORT_BY_S):
            raise BrokenFile(
                f"{path.name} is cut short: it ends at {found_s:.1f} s of its "
                f"{found_s + missing_s:.1f} s. Copy or export it again."
            )
        return float(ends[video] * video.time_base)


def _stops_within_a_frame(path: Path, source: InputContainer) -> bool:
    """For a transport stream, which states no length: is its last packet or picture unfinished?"""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 3 * max(_TS_PACKETS), 0))
        tail = file.read()
    if not any(set(tail[-last::-size]) == {_TS_SYNC} for size, last in _TS_PACKETS.items()):
        return True
    if (video := picture_stream(source)) is None:
        return False
    source.seek(0)
    packets: list[Any] = []
    for packet in source.demux(video):
        if packet.is_keyframe:
            packets.clear()
        packets += [packet] * bool(packet.size)
    video.codec_context.options = {"err_detect": "explode"}
    for packet in packets[:-1]:
        decoded(packet)
    try:
        packets[-1].decode()
    except av.FFmpegError:
        return True
    return False


def _stated_s(source: InputContainer, video: Any) -> float:
    """The length in the header, of those formats that have one. For others FFmpeg estimates."""
    if is_avi(video):  # FFmpeg shortens its duration to fit the file, but not its count of frames
        return float(video.frames * video.time_base)
    stated = source.format.name.partition(",")[0] in ("mov", "matroska", "mxf", "flac")
    return (source.duration or 0) / av.time_base if stated else 0.0


def _shown_size(video: Any, frame: av.VideoFrame) -> tuple[int, int]:
    size = round(frame.width * (video.sample_aspect_ratio or 1)), frame.height
    return size[::-1] if frame.rotation % 180 == 90 else size
