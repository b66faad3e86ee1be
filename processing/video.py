"""Stimulus videos and pictures: what they are, a copy that browsers play, and thumbnails.

Video time is zero at the first frame, whatever timestamp the file gives that frame.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.filter import Graph
from PIL import Image, ImageOps, UnidentifiedImageError

from processing.errors import InputError

STRIP_FRAMES = 20
STRIP_HEIGHT = 90
MAX_PIXELS = 8192 * 8192

# Only containers that hold their own media. Playlists (hls, concat, dash) name other files and
# URLs, so their demuxers are left out and no protocol is allowed.
_FFMPEG_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,asf,mpeg,mpegts,mpegvideo,flv,ogg,mxf,dv,gif",
    "protocol_whitelist": "none",
    "fflags": "+genpts",
}
_PICTURE_TYPES = {"JPEG": "jpeg", "MPO": "jpeg", "PNG": "png", "WEBP": "webp", "GIF": "gif"}
_PICTURE_FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF"]
_BROWSER_CODECS = {
    "video/mp4": ({"h264"}, {"aac", "mp3"}),
    "video/webm": ({"vp8", "vp9"}, {"opus", "vorbis"}),
}
_BROWSER_PIXELS = {"yuv420p", "yuvj420p"}
_TURNS = {90: ["cclock"], 180: ["clock", "clock"], 270: ["clock"]}

Progress = Callable[[float], None]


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

    @property
    def playable(self) -> bool:
        return self.content_type is not None


def probe(path: Path) -> Media:
    if (picture := _picture(path)) is not None:
        image, codec = picture
        content_type = f"image/{_PICTURE_TYPES[codec]}" if codec in _PICTURE_TYPES else None
        return Media(True, image.width, image.height, codec.lower(), content_type)
    with _open(path) as source:
        video = source.streams.video[0]
        first = next(_frames(source), None)
        if first is None:
            raise InputError(f"{path.name} has no frame that can be decoded. Export it again.")
        start_s = 0.0 if _is_avi(video) else first.time or 0.0
        rate = video.average_rate or video.guessed_rate
        width, height = _shown_size(video, first)
        content_type = _content_type(path, source) if abs(start_s) < 0.02 else None
        return Media(
            still=False,
            width=width,
            height=height,
            codec=video.codec_context.codec.canonical_name,
            content_type=content_type,
            duration_s=_end_s(path) - start_s,
            frame_rate_hz=float(rate) if rate else None,
            start_s=start_s,
            has_audio=bool(source.streams.audio),
        )


def transcode(path: Path, target: Path, progress: Progress = lambda fraction: None) -> None:
    """Writes an H.264 and AAC MP4 that starts at zero. Streams that fit are copied untouched."""
    media = probe(path)
    if media.duration_s is None:
        raise InputError(f"{path.name} is a still picture, not a video.")
    try:
        with (
            _open(path) as source,
            av.open(str(target), "w", "mp4", {"movflags": "+faststart"}) as output,
        ):
            video = source.streams.video[0]
            # Copying needs the presentation times that only these containers keep.
            timed = source.format.name.split(",")[0] in ("mov", "matroska", "mpegts", "flv")
            copy = timed and _fits(video, _BROWSER_CODECS["video/mp4"][0])
            writers: dict[Any, Callable[[Any], None]] = {
                video: _copier(video, output, media) if copy else _h264(video, output, media)
            }
            for audio in source.streams.audio[:1]:
                copy = timed and _fits(audio, {"aac"})
                writers[audio] = (_copier if copy else _aac)(audio, output, media)
            reported = 0.0
            for packet in source.demux(list(writers)):
                if packet.pts is not None:
                    done = (float(packet.pts * packet.time_base) - media.start_s) / media.duration_s
                    if reported + 0.01 <= done < 1:
                        progress(reported := done)
                writers[packet.stream](packet)
    except BaseException:
        target.unlink(missing_ok=True)
        raise
    progress(1.0)


def poster(path: Path, target: Path, longest_side: int = 1920) -> None:
    """A JPEG of the picture, or of the frame a tenth of the way in, past any fade from black."""
    [image] = _pictures_at(path, [0.1], longest_side)
    image.save(target, "JPEG", quality=88)


def thumbnail_strip(path: Path, target: Path) -> None:
    """One JPEG of `STRIP_FRAMES` equal tiles in a row, each from the middle of its span of time."""
    middles = [(number + 0.5) / STRIP_FRAMES for number in range(STRIP_FRAMES)]
    tiles = _pictures_at(path, middles, 4 * STRIP_HEIGHT)
    shape = min(tiles[0].width / tiles[0].height, 4)
    width = max(round(STRIP_HEIGHT * shape), 1)
    strip = Image.new("RGB", (width * STRIP_FRAMES, STRIP_HEIGHT))
    for number, tile in enumerate(tiles):
        strip.paste(tile.resize((width, STRIP_HEIGHT)), (number * width, 0))
    strip.save(target, "JPEG", quality=80)


@contextmanager
def _open(path: Path) -> Iterator[InputContainer]:
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty. Upload it again.")
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", None, _FFMPEG_OPTIONS, metadata_errors="replace") as source,
        ):
            if not source.streams.video or source.streams.video[0].codec_context is None:
                raise InputError(f"{path.name} holds no video that can be decoded.")
            video = source.streams.video[0]
            _check_size(path, video.width, video.height)
            yield source
    except av.FFmpegError as error:
        raise InputError(
            f"{path.name} is damaged, or is not a video or picture ({error.strerror}). "
            "Export it again as MP4, JPEG or PNG."
        ) from error


def _check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{path.name} is {width} × {height} pixels. Scale it to 8192 or less.")


def _picture(path: Path) -> tuple[Image.Image, str] | None:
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
        raise InputError(f"{path.name} cannot be read ({error}). Export it again.") from error


def _fits(stream: Any, codecs: set[str]) -> bool:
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
    video_codecs, audio_codecs = _BROWSER_CODECS[content_type]
    fits = _fits(source.streams.video[0], video_codecs) and all(
        _fits(audio, audio_codecs) for audio in source.streams.audio[:1]
    )
    # A browser cannot seek in a file that does not state its length, as screen recorders leave it.
    return content_type if fits and source.duration else None


def _end_s(path: Path) -> float:
    """When the last frame ends. Headers often give the sound's length, a guess or nothing."""
    with _open(path) as source:
        video: Any = source.streams.video[0]
        frame = 1 / (video.average_rate or video.guessed_rate or 25) / video.time_base
        ends = (
            stamp + (packet.duration or frame)
            for packet in source.demux(video)
            if (stamp := packet.dts if _is_avi(video) else packet.pts) is not None
            and not packet.is_discard
        )
        return float(max(ends, default=frame) * video.time_base)


def _is_avi(video: Any) -> bool:
    """AVI stamps frames in decoding order only: its presentation times are FFmpeg's guesses."""
    return video.container.format.name == "avi"


def _shown_size(video: Any, frame: av.VideoFrame) -> tuple[int, int]:
    size = round(frame.width * (video.sample_aspect_ratio or 1)), frame.height
    return size[::-1] if frame.rotation % 180 == 90 else size


def _pictures_at(path: Path, fractions: list[float], longest_side: int) -> list[Image.Image]:
    if (picture := _picture(path)) is not None:
        picture[0].thumbnail((longest_side, longest_side))
        return [picture[0]] * len(fractions)
    media = probe(path)
    scale = min(longest_side / max(media.width, media.height), 1)
    size = max(round(media.width * scale), 1), max(round(media.height * scale), 1)
    pictures = []
    with _open(path) as source:
        video: Any = source.streams.video[0]
        frames = _frames(source)
        frame = next(frames)
        for fraction in fractions:
            wanted_s = media.start_s + fraction * (media.duration_s or 0)
            if wanted_s - (frame.time or 0) > 5:  # nearer than that, decoding on is quicker
                source.seek(int(wanted_s / video.time_base), stream=video)
                frames = _frames(source)
            while (frame.time or 0) < wanted_s and (following := next(frames, None)):
                frame = following
            pictures.append(frame.to_image().rotate(frame.rotation, expand=True).resize(size))
    return pictures


def _copier(stream: Any, output: Any, media: Media) -> Callable[[Any], None]:
    copy = output.add_stream_from_template(stream)
    shift = round(media.start_s / stream.time_base)

    def write(packet: Any) -> None:
        if packet.size and packet.pts is not None:
            packet.pts -= shift
            packet.dts = None if packet.dts is None else packet.dts - shift
            packet.stream = copy
            output.mux(packet)

    return write


def _h264(stream: Any, output: Any, media: Media) -> Callable[[Any], None]:
    rate = Fraction(media.frame_rate_hz or 25).limit_denominator(1001)
    # A key frame a second keeps scrubbing quick.
    options = {"crf": "20", "preset": "veryfast", "g": str(max(round(rate), 1))}
    encoder = output.add_stream("libx264", rate, options)
    encoder.width, encoder.height = max(media.width // 2, 1) * 2, max(media.height // 2, 1) * 2
    encoder.pix_fmt = "yuv420p"
    encoder.time_base = encoder.codec_context.time_base = tick = Fraction(1, 90_000)
    graph: Graph | None = None
    first_stamp = last_pts = None

    def write(packet: Any) -> None:
        nonlocal graph, first_stamp, last_pts
        for frame in _decoded(packet):
            stamp = frame.dts if _is_avi(stream) else frame.pts
            if graph is None:
                graph, first_stamp = _upright_graph(frame, stream.time_base, encoder), stamp
            pts = None
            if stamp is not None:
                pts = round((stamp - (first_stamp or 0)) * stream.time_base / tick)
            if pts is None or (last_pts is not None and pts <= last_pts):
                pts = 0 if last_pts is None else last_pts + round(1 / rate / tick)
            graph.vpush(frame)
            shown = graph.vpull()
            shown.pts, shown.time_base, last_pts = pts, tick, pts
            shown.pict_type = av.video.frame.PictureType.NONE
            output.mux(encoder.encode(shown))
        if not packet.size and packet.pts is None:
            output.mux(encoder.encode(None))

    return write


def _upright_graph(frame: av.VideoFrame, time_base: Fraction, encoder: Any) -> Graph:
    graph = Graph()
    graph.link_nodes(
        graph.add_buffer(None, frame.width, frame.height, frame.format, None, time_base),
        *(graph.add("transpose", turn) for turn in _TURNS.get(frame.rotation % 360, [])),
        graph.add("scale", f"{encoder.width}:{encoder.height}"),
        graph.add("format", "yuv420p"),
        graph.add("buffersink"),
    ).configure()
    return graph


def _aac(stream: Any, output: Any, media: Media) -> Callable[[Any], None]:
    encoder = output.add_stream("aac", 48_000, layout="stereo")
    encoder.bit_rate = 160_000
    resampler = av.AudioResampler("fltp", "stereo", 48_000)
    position = None

    def write(packet: Any) -> None:
        nonlocal position
        for frame in _decoded(packet):
            stated = round(((frame.time or 0) - media.start_s) * 48_000)
            # Samples are counted, since timestamps are coarse; only a real gap moves the count.
            if position is None or stated > position + 4_800:
                position = stated
            frame.pts = None
            for part in resampler.resample(frame):
                part.pts, part.time_base = position, Fraction(1, 48_000)
                position += part.samples
                output.mux(encoder.encode(part))
        if not packet.size and packet.pts is None:
            output.mux(encoder.encode(None))

    return write


def _frames(source: InputContainer) -> Iterator[av.VideoFrame]:
    for packet in source.demux(source.streams.video[0]):
        yield from _decoded(packet)


def _decoded(packet: Any) -> list[Any]:
    try:
        return packet.decode()
    except av.InvalidDataError:  # players skip a damaged packet too
        return []
