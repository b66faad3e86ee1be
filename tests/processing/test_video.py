from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from processing import video
from processing.errors import BrokenFile, InputError


def write_clip(
    path, codec="libx264", start_s=0, seconds=2, size=(64, 48), sound=None, turn=0, title=""
):
    """A simulated clip at 10 frames a second that brightens evenly from black to 200."""
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, 10)
        stream.codec_context.width, stream.codec_context.height = size
        output.metadata["title"] = stream.metadata["title"] = title
        stream.codec_context.pix_fmt = "bgr0" if codec == "ffv1" else "yuv420p"
        if turn:
            stream.set_display_rotation(turn)
        audio = output.add_stream(sound, 44_100, layout="mono") if sound else None
        for number in range(seconds * 10):
            grey = np.full((size[1], size[0], 3), 20 * number // seconds, np.uint8)
            frame = av.VideoFrame.from_ndarray(grey)
            frame.pts, frame.time_base = number + start_s * 10, Fraction(1, 10)
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
        if audio:
            samples = np.zeros((1, 44_100 * seconds), np.int16)
            samples[0, 44_100:44_500] = 20_000  # a click one second in
            frame = av.AudioFrame.from_ndarray(samples, layout="mono")
            frame.sample_rate, frame.pts = 44_100, start_s * 44_100
            output.mux(audio.encode(frame) + audio.encode(None))
    return path


@pytest.mark.parametrize("name", ["friday.mp4", "flower.webm", "flower_mpeg4.avi", "*.mkv"])
@pytest.mark.parametrize("kept", [0.5, 0.85])
def test_a_clip_cut_short_is_broken(real_data, tmp_path, name, kept):
    data = next(real_data("formats").rglob(name)).read_bytes()
    (cut := tmp_path / "clip").write_bytes(data[: int(len(data) * kept)])
    with pytest.raises(BrokenFile, match="cut short"):
        video.probe(cut)


@pytest.mark.parametrize(
    ("name", "codec", "content_type"),
    [
        ("interactive-examples/friday.mp4", "h264", "video/mp4"),
        ("interactive-examples/flower.webm", "vp8", "video/webm"),
        ("derived/flower_mpeg4.avi", "mpeg4", None),
        ("derived/flower_mpeg2video.mkv", "mpeg2video", None),
    ],
)
def test_real_clips_are_probed_and_made_playable(real_data, tmp_path, name, codec, content_type):
    path = real_data("formats") / "formats/video" / name
    before = video.probe(path)
    assert (before.codec, before.content_type) == (codec, content_type)
    video.transcode(path, tmp_path / "out.mp4")
    after = video.probe(tmp_path / "out.mp4")
    assert after.playable
    assert after.duration_s == pytest.approx(before.duration_s, abs=0.05)
    assert (after.width, after.has_audio) == (before.width, before.has_audio)


@pytest.mark.parametrize(
    ("name", "codec", "sound"),
    [("a.mkv", "libx264", "aac"), ("a.ts", "libx264", "aac"), ("a.mkv", "mpeg4", "pcm_s16le")],
)
def test_a_late_start_moves_to_zero_with_its_sound(tmp_path, name, codec, sound):
    clip = write_clip(tmp_path / name, codec, start_s=7, sound=sound)
    assert video.probe(clip).start_s == pytest.approx(7, abs=0.3)
    steps = []
    video.transcode(clip, target := tmp_path / "out.mp4", steps.append)

    after = video.probe(target)
    assert (after.playable, after.start_s) == (True, 0)
    assert after.duration_s == pytest.approx(2, abs=0.01)
    assert steps == sorted(steps)
    assert steps[-1] == 1
    assert target.read_bytes().index(b"moov") < target.read_bytes().index(b"mdat")
    with av.open(str(target)) as result:
        loud = next(f for f in result.decode(audio=0) if abs(f.to_ndarray()).max() > 0.2)
        assert loud.time == pytest.approx(1, abs=0.05)


def test_h264_in_another_container_is_copied_without_loss(tmp_path):
    video.transcode(write_clip(tmp_path / "a.mkv"), tmp_path / "a.mp4")
    with av.open(str(tmp_path / "a.mkv")) as old, av.open(str(tmp_path / "a.mp4")) as new:
        assert [bytes(p) for p in old.demux()] == [bytes(p) for p in new.demux()]


@pytest.mark.parametrize(
    ("name", "clip", "size"),
    [
        ("odd.mkv", {"codec": "ffv1", "size": (65, 49)}, (64, 48)),
        ("phone.mov", {"codec": "mpeg4", "turn": 90}, (48, 64)),
        ("phone.mov", {"turn": 90}, (48, 64)),
        ("reordered.avi", {}, (64, 48)),
    ],
)
def test_awkward_clips_come_out_upright_and_playable(tmp_path, name, clip, size):
    video.transcode(write_clip(tmp_path / name, **clip), tmp_path / "out.mp4")
    after = video.probe(tmp_path / "out.mp4")
    assert (after.playable, after.width, after.height) == (True, *size)
    assert after.duration_s == pytest.approx(2, abs=0.11)


@pytest.mark.parametrize("seconds", [2, 120])
def test_the_strip_runs_through_the_clip(tmp_path, seconds):
    video.thumbnail_strip(write_clip(tmp_path / "a.mp4", seconds=seconds), tmp_path / "strip.jpg")
    with Image.open(tmp_path / "strip.jpg") as strip:
        assert strip.size == (120 * video.STRIP_FRAMES, video.STRIP_HEIGHT)
        greys = np.asarray(strip.convert("L"))[45, 60::120]
    assert greys == pytest.approx(np.arange(5, 200, 10), abs=9)


@pytest.mark.parametrize(("name", "content_type"), [("a.png", "image/png"), ("a.tif", None)])
def test_a_picture_is_still_and_has_a_poster(tmp_path, name, content_type):
    Image.new("RGB", (40, 30), "red").save(tmp_path / name)
    media = video.probe(tmp_path / name)
    assert (media.still, media.duration_s, media.content_type) == (True, None, content_type)
    video.poster(tmp_path / name, tmp_path / "poster.jpg")
    assert video.probe(tmp_path / "poster.jpg").width == 40


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile other.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.ts\n#EXT-X-ENDLIST\n"),
        ("empty.mp4", ""),
    ],
)
def test_playlists_and_other_text_are_refused(tmp_path, name, text):
    write_clip(tmp_path / "other.ts")
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=name):
        video.probe(tmp_path / name)


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path):
    path = write_clip(tmp_path / "a.mkv", title="Le cafe")
    path.write_bytes(path.read_bytes().replace(b"Le cafe", "Le café".encode("cp1252")))
    video.transcode(path, tmp_path / "a.mp4")
    assert video.probe(tmp_path / "a.mp4").duration_s == pytest.approx(2)
