"""Opening a video, sound or picture that anyone may have made, within limits."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from PIL import Image, ImageOps, UnidentifiedImageError

from processing.errors import BrokenFile, InputError

MAX_PIXELS = 8192 * 8192
# Only containers that hold their own media. Playlists (hls, concat, dash) name other files and
# URLs, so their demuxers are left out and no protocol is allowed.
_FFMPEG_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,asf,mpeg,mpegts,mpegvideo,flv,ogg,mxf,dv,gif,"
    "wav,mp3,flac,aiff,aac",
    "protocol_whitelist": "none",
    "fflags": "+genpts",
}
# Before version 19, PyAV refuses a title that is not UTF-8 unless told otherwise.
_ANY_METADATA: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
)
_PICTURE_FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF"]


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty. Upload it again.")
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", None, _FFMPEG_OPTIONS, **_ANY_METADATA) as source,
        ):
            video = picture_stream(source)
            main = video or next(iter(source.streams.audio), None)
            if main is None or main.codec_context is None:
                raise InputError(f"{path.name} holds no video or sound that can be decoded.")
            if video:
                _check_size(path, video.codec_context.width, video.codec_context.height)
            yield source
    except av.FFmpegError as error:
        raise BrokenFile(
            f"{path.name} is damaged, or is not a video, sound or picture ({error.strerror}). "
            "Export it again as MP4, WAV, JPEG or PNG."
        ) from error


def picture_stream(source: InputContainer) -> Any:
    """None for a sound, even one that carries its album's cover."""
    cover = av.stream.Disposition.attached_pic
    return next((one for one in source.streams.video if cover not in one.disposition), None)


def read_picture(path: Path) -> tuple[Image.Image, str] | None:
    try:
        with Image.open(path, formats=_PICTURE_FORMATS) as image:
            _check_size(path, *image.size)
            if image.format == "GIF" and getattr(image, "is_animated", False):
                return None
            upright = ImageOps.exif_transpose(image).convert("RGBA")
            flat = Image.new("RGB", upright.size, "white")
            flat.paste(upright, mask=upright)
            return flat, str(image.format)
    except UnidentifiedImageError:
        return None
    except (OSError, Image.DecompressionBombError) as error:
        raise BrokenFile(f"{path.name} cannot be read ({error}). Export it again.") from error


def _check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{path.name} is {width} × {height} pixels. Scale it to 8192 or less.")


def is_avi(video: Any) -> bool:
    """AVI stamps frames in decoding order only: its presentation times are FFmpeg's guesses."""
    return video.container.format.name == "avi"


class FrameClock:
    """Times that start at zero and always go forward, whatever the file's stamps do."""

    def __init__(self, video: Any, rate_hz: float | None) -> None:
        self.rate = Fraction(rate_hz or 25).limit_denominator(1001)
        self._by_decoding, self._tick = is_avi(video), video.time_base
        self._first: int | None = None
        self._last: Fraction | None = None

    def time_of(self, frame: av.VideoFrame) -> Fraction:
        """For each frame in its turn."""
        stamp = frame.dts if self._by_decoding else frame.pts
        if self._last is None:
            self._first, self._last = stamp, Fraction(0)
        else:
            stated = Fraction(0 if stamp is None else (stamp - (self._first or 0)) * self._tick)
            self._last = stated if stated > self._last else self._last + 1 / self.rate
        return self._last


def frames_of(source: InputContainer) -> Iterator[av.VideoFrame]:
    for packet in source.demux(picture_stream(source)):
        yield from decoded(packet)


def decoded(packet: Any) -> list[Any]:
    try:
        return packet.decode()
    except av.InvalidDataError:  # players skip a damaged packet too
        return []
