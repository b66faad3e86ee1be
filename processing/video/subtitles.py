"""Subtitles, from a file of their own or from a track of the video."""

import html
import io
import re
from collections.abc import Iterator
from typing import Any

import av

from processing.errors import InputError
from processing.stimulus_content import SpokenLine
from processing.video.opening import decoded

MOST_LINES = 20_000
_LONGEST_TEXT = 500
_UNSTATED_LENGTH_S = 3.0
_STYLING = re.compile(r"\{\\[^{}]*\}")


def parse_subtitles(text: str, name: str) -> list[SpokenLine]:
    """Of an SRT or WebVTT file, whatever it is called."""
    text = text.lstrip("\ufeff \t\r\n")
    form = "webvtt" if text.startswith("WEBVTT") else "srt"
    try:
        with av.open(io.BytesIO(f"{text}\n\n".encode()), "r", form) as source:
            lines = [line for packet in source.demux() for line in lines_in(packet, 0)]
    except av.FFmpegError:
        lines = []
    if not lines:
        raise InputError(
            f"{name} holds no subtitles. It must be SRT or WebVTT, with times such as "
            "“00:01:05,200 --> 00:01:07,000”."
        )
    if len(lines) > MOST_LINES:
        raise InputError(f"{name} has {len(lines):,} lines; the most is {MOST_LINES:,}.")
    return sorted(lines)


def subtitle_track(source: Any) -> Any | None:
    """The default one of those that are text. A forced track holds only a few of the lines."""
    flags = av.stream.Disposition
    tracks = [s for s in source.streams.subtitles if s.codec_context and s.codec.text_sub]
    tracks.sort(key=lambda s: (flags.forced in s.disposition, flags.default not in s.disposition))
    return next(iter(tracks), None)


def lines_in(packet: Any, start_s: float) -> Iterator[SpokenLine]:
    if not packet.size or packet.pts is None:
        return
    from_s = float(packet.pts * packet.time_base) - start_s
    length_s = float(max(packet.duration or 0, 0) * packet.time_base) or _UNSTATED_LENGTH_S
    for part in decoded(packet):
        # FFmpeg gives every format as an ASS event, whose ninth field is the text.
        text = _STYLING.sub("", part.ass.decode(errors="replace").split(",", 8)[-1])
        text = re.sub(r"\\[Nnh]", " ", text).replace("\\{", "{").replace("\\}", "}")
        if text := " ".join(html.unescape(text).split())[:_LONGEST_TEXT]:
            yield SpokenLine(round(max(from_s, 0), 3), round(from_s + length_s, 3), text)
