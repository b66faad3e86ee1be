"""Opening a video or picture that anyone may have made, within limits."""

from collections.abc import Iterator
from contextlib import contextmanager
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
    "format_whitelist": "mov,matroska,avi,asf,mpeg,mpegts,mpegvideo,flv,ogg,mxf,dv,gif",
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
            if not source.streams.video or source.streams.video[0].codec_context is None:
                raise InputError(f"{path.name} holds no video that can be decoded.")
            video = source.streams.video[0]
            _check_size(path, video.codec_context.width, video.codec_context.height)
            yield source
    except av.FFmpegError as error:
        raise BrokenFile(
            f"{path.name} is damaged, or is not a video or picture ({error.strerror}). "
            "Export it again as MP4, JPEG or PNG."
        ) from error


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


def frames_of(source: InputContainer) -> Iterator[av.VideoFrame]:
    for packet in source.demux(source.streams.video[0]):
        yield from decoded(packet)


def decoded(packet: Any) -> list[Any]:
    try:
        return packet.decode()
    except av.InvalidDataError:  # players skip a damaged packet too
        return []
