"""A simulated film as an H.264 file that browsers can play and seek."""

from pathlib import Path

import av
from av.video.reformatter import VideoReformatter

from processing.simulation.clips import Clip
from processing.simulation.scenes import HEIGHT, WIDTH, SimulatedScene

FRAMES_PER_S = 12
_ENCODER = {"preset": "ultrafast", "crf": "25", "g": str(5 * FRAMES_PER_S), "threads": "1"}


def write_video(clip: Clip, path: Path, seed: int = 0) -> None:
    scene, converter = SimulatedScene(clip, seed), VideoReformatter()
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("h264", FRAMES_PER_S, _ENCODER)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for number in range(round(clip.duration_s * FRAMES_PER_S)):
            pixels = scene.picture(number / FRAMES_PER_S).tobytes("raw", "RGBX")
            frame = av.VideoFrame.from_bytes(pixels, WIDTH, HEIGHT, "rgba")
            container.mux(stream.encode(converter.reformat(frame, format="yuv420p")))
        container.mux(stream.encode())
