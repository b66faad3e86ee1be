"""What is in a video or a sound: cuts, brightness, motion, loudness and subtitles, in one pass."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from processing.errors import InputError
from processing.stimulus_content import SpokenLine, StimulusContent
from processing.video.loudness import LoudnessMeter
from processing.video.opening import FrameClock, decoded, opened, picture_stream, read_picture
from processing.video.picture_curves import PictureReader
from processing.video.probing import probe
from processing.video.subtitles import MOST_LINES, lines_in, subtitle_track

LONGEST_H = 24
_REPORT_EVERY = 200  # packets
# The filter only smooths the edges of blocks, which the miniature of a large frame does not show.
# No frame can be skipped: nothing short of decoding tells whether it is a flash.
_QUICK_DECODING = {"skip_loop_filter": "all", "flags2": "+fast"}
_LARGE_FRAME = 640 * 480


def read_content(
    path: Path, progress: Callable[[float], None] = lambda fraction: None, threads: int = 0
) -> StimulusContent:
    """A picture has no length and one brightness. With no threads given, one for each core."""
    if picture := read_picture(path):
        level = np.asarray(picture[0].convert("L")).mean() / 255
        return StimulusContent(0, curves={"brightness": np.array([level])})
    media = probe(path)
    assert media.duration_s is not None
    if media.duration_s > LONGEST_H * 3600:
        raise InputError(f"{path.name} is longer than {LONGEST_H} hours. Split it.")
    pictures, meter = PictureReader(), LoudnessMeter(media.start_s, media.duration_s)
    lines: list[SpokenLine] = []
    with opened(path) as source:
        video, track = picture_stream(source), subtitle_track(source)
        audio = next((s for s in source.streams.audio[:1] if s.codec_context), None)
        if video:
            if media.width * media.height >= _LARGE_FRAME:
                video.codec_context.options = dict(_QUICK_DECODING)
            video.codec_context.thread_type, video.codec_context.thread_count = "AUTO", threads
            clock = FrameClock(video, media.frame_rate_hz)
        packets = source.demux([stream for stream in (video, audio, track) if stream])
        for number, packet in enumerate(packets):
            if packet.stream is video:
                for frame in decoded(packet):
                    pictures.add(frame, float(clock.time_of(frame)))
            elif packet.stream is audio:
                for frame in decoded(packet):
                    meter.add(frame)
            elif len(lines) < MOST_LINES:
                lines += lines_in(packet, media.start_s)
            if not number % _REPORT_EVERY:
                progress(min(max(media.share_at(packet), 0), 1))
    curves = pictures.finish(media.duration_s) if video else {}
    brightest = curves.pop("brightest", None)
    curves |= {"loudness": meter.finish()} if audio else {}
    cuts_s = [round(time_s, 6) for time_s in pictures.cuts_s]
    return StimulusContent(media.duration_s, cuts_s, curves, sorted(lines), brightest)
