"""A simulated film as an H.264 file that browsers can play and seek, with sound and subtitles."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from processing.simulation.clips import Clip
from processing.simulation.scenes import HEIGHT, WIDTH, SimulatedScene

FRAMES_PER_S = 12
BANGING = ("firework", "lightning")  # the events that flash and bang
_ENCODER = {"preset": "ultrafast", "crf": "25", "g": str(5 * FRAMES_PER_S), "threads": "1"}
_SOUND_HZ = 16_000
_LINES = (
    "Look at the sky.",
    "Did you see that?",
    "Wait, there may be another.",
    "Time to go home.",
)
_LINE_MS = 2500


def write_video(clip: Clip, path: Path, seed: int = 0) -> None:
    scene, converter = SimulatedScene(clip, seed), VideoReformatter()
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("h264", FRAMES_PER_S, _ENCODER)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        audio = container.add_stream("aac", _SOUND_HZ, {"aac_coder": "fast"}, layout="mono")
        container.mux(_subtitles(clip, container))
        container.mux(audio.encode(_sound(clip, seed)) + audio.encode())
        for number in range(round(clip.duration_s * FRAMES_PER_S)):
            pixels = scene.picture(number / FRAMES_PER_S).tobytes("raw", "RGBX")
            frame = av.VideoFrame.from_bytes(pixels, WIDTH, HEIGHT, "rgba")
            container.mux(stream.encode(converter.reformat(frame, format="yuv420p")))
        container.mux(stream.encode())


def _sound(clip: Clip, seed: int) -> av.AudioFrame:
    """A soft wind, which each bang makes swell at once and die away."""
    times_s = np.arange(round(clip.duration_s * _SOUND_HZ)) / _SOUND_HZ
    noise = np.random.default_rng(seed).normal(size=len(times_s))
    level = 0.006 * (1 + 0.25 * np.sin(times_s * 0.8 + seed))
    for event_s, strength in zip(clip.events_s, clip.strengths, strict=True):
        after = (times_s >= event_s) & (clip.mood.event in BANGING)
        level[after] += 0.1 * strength * np.exp((event_s - times_s[after]) / 0.4)
    samples = level * np.convolve(noise, np.hanning(40), "same") / 4
    frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = _SOUND_HZ, 0
    return frame


def _subtitles(clip: Clip, container: Any) -> list[Any]:
    """A line at the start of each shot."""
    track = container.add_stream("mov_text")
    track.codec_context.subtitle_header = b"[Script Info]\nScriptType: v4.00+\n"
    track.time_base = track.codec_context.time_base = Fraction(1, 1000)
    packets = []
    for start_s, text in zip([0, *clip.cuts_s], _LINES, strict=False):
        packet: Any = av.Packet(len(text).to_bytes(2) + text.encode())
        packet.stream, packet.time_base, packet.duration = track, Fraction(1, 1000), _LINE_MS
        packet.pts = packet.dts = round(1000 * start_s) + 500
        packets += [packet] * (packet.pts + _LINE_MS < 1000 * clip.duration_s)
    return packets
