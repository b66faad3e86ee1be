"""A copy of a video or sound that browsers play."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.filter import Graph
from av.video.reformatter import ColorRange

from processing.errors import InputError
from processing.video.opening import FrameClock, decoded, opened, picture_stream
from processing.video.probing import BROWSER_CODECS, Media, fits, probe

_BT709, _UNSTATED = 1, 2  # as ITU-T H.273 numbers the matrices
_TURNS = {90: ["cclock"], 180: ["clock", "clock"], 270: ["clock"]}
Progress = Callable[[float], None]


def transcode(path: Path, target: Path, progress: Progress = lambda fraction: None) -> None:
    """Writes an H.264 and AAC MP4 that starts at zero. Streams that fit are copied untouched."""
    media = probe(path)
    if media.duration_s is None:
        raise InputError(f"{path.name} is a still picture, not a video.")
    try:
        with (
            opened(path) as source,
            av.open(str(target), "w", "mp4", {"movflags": "+faststart"}) as output,
        ):
            # Copying needs the presentation times that only these containers keep.
            timed = source.format.name.split(",")[0] in ("mov", "matroska", "mpegts", "flv")
            writers: dict[Any, Callable[[Any], None]] = {}
            if video := picture_stream(source):
                copy = (
                    timed and fits(video, BROWSER_CODECS["video/mp4"][0]) and not media.interlaced
                )
                writers[video] = (_copier if copy else _h264)(video, output, media)
            for audio in source.streams.audio[:1]:
                copy = timed and fits(audio, {"aac"})
                writers[audio] = (_copier if copy else _aac)(audio, output, media)
            reported = 0.0
            for packet in source.demux(list(writers)):
                if reported + 0.01 <= (done := media.share_at(packet)) < 1:
                    progress(reported := done)
                writers[packet.stream](packet)
    except BaseException:
        target.unlink(missing_ok=True)
        raise
    progress(1.0)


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
    clock = FrameClock(stream, media.frame_rate_hz)
    # A key frame a second keeps scrubbing quick.
    options = {"crf": "20", "preset": "veryfast", "g": str(max(round(clock.rate), 1))}
    encoder = output.add_stream("libx264", clock.rate, options)
    context = encoder.codec_context
    context.width, context.height = max(media.width // 2, 1) * 2, max(media.height // 2, 1) * 2
    context.pix_fmt = "yuv420p"
    encoder.time_base = context.time_base = tick = Fraction(1, 90_000)
    graph: Graph | None = None
    form, last_pts = None, -1
    _tag_colours(stream.codec_context, context)

    def show(frame: av.VideoFrame | None) -> None:
        """Deinterlacing holds a frame back, until the next one or None."""
        if graph:
            graph.vpush(frame)
            with suppress(av.BlockingIOError, av.EOFError):
                while shown := graph.vpull():
                    shown.pict_type = av.video.frame.PictureType.NONE
                    output.mux(encoder.encode(shown))

    def write(packet: Any) -> None:
        nonlocal graph, form, last_pts
        for frame in decoded(packet):
            last_pts = max(round(clock.time_of(frame) / tick), last_pts + 1)
            frame.pts, frame.time_base = last_pts, tick
            # Broadcasts change from one kind of picture to another.
            kind = frame.width, frame.height, frame.format.name, frame.interlaced_frame
            if kind != form:
                show(None)
                graph, form = _upright_graph(frame, context), kind
            show(frame)
        if not packet.size and packet.pts is None:
            show(None)
            output.mux(encoder.encode(None))

    return write


def _tag_colours(source: Any, encoder: Any) -> None:
    """Without tags a browser guesses, and shows HDR washed out and other colours shifted."""
    encoder.color_primaries, encoder.color_trc = source.color_primaries, source.color_trc
    encoder.color_range = ColorRange.MPEG
    converted = source.format.is_rgb or source.format.has_palette
    encoder.colorspace = _BT709 if converted else source.colorspace


def _upright_graph(frame: av.VideoFrame, context: Any) -> Graph:
    graph, size = Graph(), f"{context.width}:{context.height}"
    matrix = "" if context.colorspace == _UNSTATED else f":out_color_matrix={context.colorspace}"
    graph.link_nodes(
        graph.add_buffer(None, frame.width, frame.height, frame.format, None, context.time_base),
        *([graph.add("bwdif", "mode=send_frame")] if frame.interlaced_frame else []),
        *(graph.add("transpose", turn) for turn in _TURNS.get(frame.rotation % 360, [])),
        graph.add("scale", f"{size}:out_range=tv{matrix}"),
        graph.add("format", "yuv420p"),
        graph.add("buffersink"),
    ).configure()
    return graph


def _aac(stream: Any, output: Any, media: Media) -> Callable[[Any], None]:
    encoder = output.add_stream("aac", 48_000, layout="stereo")
    encoder.codec_context.bit_rate = 160_000
    resampler = av.AudioResampler("fltp", "stereo", 48_000)
    position = None

    def write(packet: Any) -> None:
        nonlocal position
        for frame in decoded(packet):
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
