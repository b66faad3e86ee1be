import json
import re
import subprocess
import sys
import tracemalloc
import wave

import av
import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from processing import video
from processing.errors import BrokenFile, InputError
from processing.screening.happenings import find_happenings
from processing.stimulus_content import SpokenLine
from tests.requirements import program


def scenery(seed):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(72, 600, 3)), (4, 4, 1))
    return 110 + 40 * noise / noise.std()


def shot(seed, frames=30, speed=0.3):
    """Simulated: a pan across a random texture."""
    whole = scenery(seed)
    return np.array([whole[:, int(n * speed) :][:, :128] for n in range(frames)])


def film(path, frames, rate=25):
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", rate, {"preset": "veryfast", "threads": "1"})
        stream.width, stream.height = 128, 72
        for frame in frames:
            pixels = np.ascontiguousarray(frame.clip(0, 255), np.uint8)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        output.mux(stream.encode())
    return path


def write_sound(path, samples, rate=44_100):
    with wave.open(str(path), "w") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return path


def tone(seconds, level, rate=44_100):
    return level * np.sin(2 * np.pi * 997 * np.arange(seconds * rate) / rate)


def ffmpeg(*arguments):
    return subprocess.run(
        [program("ffmpeg"), "-v", "error", *arguments], check=True, capture_output=True
    )


def test_cuts_are_found_to_the_frame_but_flashes_dips_and_pans_are_not(tmp_path):
    flashing, dipping = shot(1, 60), shot(2, 50)
    flashing[15:17], flashing[40] = 255, flashing[40] + 110
    dipping *= np.minimum(abs(np.arange(50) - 25) / 8, 1)[:, None, None, None]
    frames = [*shot(0), *flashing, *dipping, *shot(3, speed=12), *shot(4, 8), *shot(5)]
    content = video.read_content(film(tmp_path / "a.mp4", frames))
    assert np.array(content.cuts_s) * 25 == pytest.approx([30, 90, 140, 170, 178])
    brightness, motion = content.curves["brightness"], content.curves["motion"]
    assert (brightness.argmax(), brightness.argmin()) == (18, 46)
    assert brightness[:10] == pytest.approx(110 / 255, abs=0.04)
    assert motion[58:66].min() > 5 * motion[:14].max()  # the cut at 1.2 s is no movement


def test_a_fade_to_another_shot_is_one_cut(tmp_path):
    light = np.minimum(np.arange(30) / 10, 1)[:, None, None, None]
    frames = [*shot(0) * light * light[::-1], *0.6 * shot(1) * light * light[::-1]]
    [cut_s] = video.read_content(film(tmp_path / "a.mp4", frames)).cuts_s
    assert cut_s == pytest.approx(1.2, abs=0.1)


@pytest.mark.parametrize(("length", "speed"), [(8, 0.5), (75, 0)])
def test_a_dissolve_is_one_cut_at_its_middle(tmp_path, length, speed):
    """The second lies where one stretch of the film is judged and the next begins."""
    starts = np.array([60, 548 - length // 2])
    mixed = np.clip((np.arange(680)[:, None] - starts + 0.5) / length, 0, 1)
    shots = (shot(seed, 680, speed) for seed in range(3))
    frames = (
        (1 - early) * a + (early - late) * b + late * c
        for (early, late), a, b, c in zip(mixed, *shots, strict=True)
    )
    cuts_s = video.read_content(film(tmp_path / "a.mp4", frames)).cuts_s
    assert cuts_s == pytest.approx((starts + length / 2) / 25, abs=0.1 + length / 250)


@pytest.mark.parametrize("rate", [25, 60])
def test_every_flash_of_one_frame_is_found(tmp_path, rate):
    frames = shot(0, 12 * rate)
    flashes = np.arange(1, 9) * round(1.3 * rate)
    frames[flashes] += 25
    frames[0] = 0  # coming up from black is no flash
    found = find_happenings(video.read_content(film(tmp_path / "a.mp4", frames, rate)))
    found_s = [one.time_s for one in found if one.kind == "flash"]
    assert found_s == pytest.approx(flashes / rate - 0.05, abs=0.051)


@pytest.mark.parametrize(("frames", "rate"), [(1, 25), (2, 1), (3, 240), (128, 25), (129, 25)])
def test_any_number_of_frames_gives_whole_curves(tmp_path, frames, rate):
    content = video.read_content(film(tmp_path / "a.mp4", shot(0, frames), rate))
    assert content.cuts_s == []
    for values in content.curves.values():
        assert np.isfinite(values).sum() == max(round(10 * frames / rate), 1)


def test_plain_colours_are_shots(tmp_path):
    colours = np.repeat([(0, 0, 0), (200, 0, 0), (0, 0, 200), (128, 128, 128)], 40, axis=0)
    frames = [np.full((72, 128, 3), colour) for colour in colours]
    assert video.read_content(film(tmp_path / "a.mp4", frames)).cuts_s == [1.6, 3.2, 4.8]


def test_a_long_film_has_each_cut_once_and_needs_no_more_memory(tmp_path):
    shots, peaks = [shot(seed, 13, 0) for seed in range(5)], []
    for count in (30, 120):
        path = film(tmp_path / f"{count}.mp4", (f for n in range(count) for f in shots[n % 5]), 10)
        tracemalloc.start()
        cuts_s = video.read_content(path).cuts_s
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert cuts_s == pytest.approx(1.3 * np.arange(1, count))
    assert peaks[1] < 1.4 * peaks[0]


@pytest.mark.parametrize("name", ["friday.mp4", "flower.webm", "flower_mpeg4.avi", "flower*.mkv"])
def test_real_unbroken_shots_have_no_cut(real_data, name):
    assert video.read_content(next(real_data("formats").rglob(name))).cuts_s == []


def test_loudness_is_ffmpegs(real_data):
    path = next(real_data("formats").rglob("friday.mp4"))
    log = ffmpeg("-i", path, "-af", "ebur128=metadata=1,ametadata=print:file=-", "-f", "null", "-")
    theirs = np.array(re.findall(r"r128\.M=(\S+)", log.stdout.decode()), float)
    ours = video.read_content(path).curves["loudness"]
    assert ours[3 : len(theirs)] == pytest.approx(theirs[3:], abs=0.2)


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.flac", "a.ogg", "a.m4a", "a.aiff"])
def test_a_sound_has_the_standards_loudness_and_can_be_played(tmp_path, name):
    source = write_sound(tmp_path / "in.wav", np.append(tone(1, 0.01), tone(2, 0.1)))
    ffmpeg("-i", source, path := tmp_path / name)
    media, content = video.probe(path), video.read_content(path)
    assert media.is_sound
    assert media.duration_s == pytest.approx(3, abs=0.06)
    assert list(content.curves) == ["loudness"]
    # BS.1770: a full-scale tone of 997 Hz in one channel reads -3.01.
    assert content.curves["loudness"][[0, 8, 14, -2]] == pytest.approx(
        [-43, -43, -23, -23], abs=0.6
    )
    video.transcode(path, tmp_path / "out.mp4")
    assert video.probe(tmp_path / "out.mp4").duration_s == pytest.approx(3, abs=0.1)


def test_an_albums_cover_does_not_make_a_video(tmp_path):
    sound, cover = write_sound(tmp_path / "a.wav", tone(1, 0.1)), tmp_path / "cover.png"
    ffmpeg("-f", "lavfi", "-i", "color=s=16x16", "-frames", "1", cover)
    ffmpeg("-i", sound, "-i", cover, "-map", "0", "-map", "1", tmp_path / "a.mp3")
    assert video.probe(tmp_path / "a.mp3").is_sound


SRT = "1\r\n00:00:01,000 --> 00:00:01,500\r\n<i>Run,</i> Zoë\r\n{\\an8}now!\r\n\r\n"
VTT = "WEBVTT\n\nNOTE a note\n\nfirst\n00:01.000 --> 00:01.500 align:start\n<v A>Run, Zoë\nnow!"


@pytest.mark.parametrize("text", [SRT, VTT, f"\ufeff\n{SRT}", SRT.replace(",0", ".0")])
def test_subtitles_as_people_save_them(text):
    assert video.parse_subtitles(text, "a") == [SpokenLine(1, 1.5, "Run, Zoë now!")]


@pytest.mark.parametrize("text", ["", "WEBVTT", "time,valence\n1,2"])
def test_what_holds_no_subtitles_is_refused(text):
    with pytest.raises(InputError, match=r"a\.srt holds no subtitles"):
        video.parse_subtitles(text, "a.srt")


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "srt"), ("a.mov", "mov_text")])
def test_the_command_keeps_late_sound_and_subtitles_on_the_pictures_clock(tmp_path, name, codec):
    (lines := tmp_path / "a.srt").write_text(SRT, "utf-8", newline="")
    picture = film(tmp_path / "in.mp4", [*shot(0, 40), *shot(1, 35)])
    late = ("-itsoffset", "1", "-i", write_sound(tmp_path / "a.wav", tone(1, 0.1)))
    copied = ("-c", "copy", "-c:s", codec, "-output_ts_offset", "7" if "mkv" in name else "0")
    ffmpeg("-i", picture, *late, "-i", lines, *copied, tmp_path / name)
    command = [sys.executable, "-c", "from labsite.cli import main; main()", "video_content"]
    found = json.loads(subprocess.check_output([*command, tmp_path / name, "--json"]))
    assert found["cuts_s"] == [1.6]
    assert found["subtitles"] == [{"start_s": 1, "end_s": 1.5, "text": "Run, Zoë now!"}]
    assert {(c["rate_hz"], len(c["values"])) for c in found["curves"].values()} == {(10, 30)}
    assert np.flatnonzero(np.array(found["curves"]["loudness"]["values"]) > -70)[0] == 10


def colour_tags(path):
    with av.open(str(path)) as source:
        frame, context = next(source.decode(video=0)), source.streams.video[0].codec_context
        tags = context.color_primaries, context.color_trc, context.colorspace
        return tags, frame.to_ndarray(format="rgb24").mean(axis=(0, 1))


def test_transcoding_keeps_the_colour_tags_of_hdr(real_data, tmp_path):
    video.transcode(path := next(real_data("as-saved").rglob("hlg.mov")), tmp_path / "out.mp4")
    assert colour_tags(tmp_path / "out.mp4")[0] == colour_tags(path)[0] == (9, 18, 9)


@pytest.mark.parametrize(
    "coding",
    [
        "-c:v mjpeg",
        "-c:v png",
        "-c:v ffv1 -vf scale=out_color_matrix=bt709:out_range=pc -pix_fmt yuv420p "
        "-color_range pc -colorspace bt709",
        "-c:v mpeg2video -vf scale=out_color_matrix=bt709 -colorspace bt709",
    ],
)
def test_transcoding_keeps_a_colour(tmp_path, coding):
    source = ("-f", "lavfi", "-i", "color=0xE02810:s=64x48:d=0.2,format=rgb24")
    ffmpeg(*source, *coding.split(), path := tmp_path / "a.mkv")
    video.transcode(path, tmp_path / "out.mp4")
    assert colour_tags(tmp_path / "out.mp4")[1] == pytest.approx([224, 40, 16], abs=5)


def combing(picture):
    """How much more a row differs from the next than from the next but one."""
    rows = np.asarray(picture.convert("L"), float)
    return np.abs(rows[1:] - rows[:-1]).mean() / np.abs(rows[2:] - rows[:-2]).mean()


@pytest.mark.parametrize(
    ("name", "codec", "field"),
    [("a.mp4", "libx264", "tff"), ("a.ts", "libx264", "bff"), ("a.mpg", "mpeg2video", "tff")],
)
def test_interlaced_video_loses_its_combs_and_no_frame(tmp_path, name, codec, field):
    source = film(tmp_path / "in.mp4", shot(0, 50, speed=5), rate=50)
    woven = ("-vf", f"interlace={field}:lowpass=0", "-flags", "+ildct+ilme", "-q:v", "2")
    ffmpeg("-i", source, *woven, "-c:v", codec, path := tmp_path / name)
    assert not video.probe(path).playable
    video.transcode(path, target := tmp_path / "out.mp4")
    video.poster(path, tmp_path / "poster.jpg")
    assert video.probe(target).playable
    with av.open(str(path)) as old, av.open(str(target)) as new:
        assert combing(next(old.decode(video=0)).to_image()) > 1.5
        frames = list(new.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(25) / 25)
    with Image.open(tmp_path / "poster.jpg") as poster:
        assert max(map(combing, [poster, *(frame.to_image() for frame in frames)])) < 0.8


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "libx264"), ("a.m2ts", "mpeg2video")])
def test_a_transport_stream_cut_short_is_broken(real_data, tmp_path, name, codec):
    source = next(real_data("formats").rglob("friday.mp4"))
    ffmpeg("-i", source, "-t", "2", "-s", "320x240", "-c:v", codec, path := tmp_path / name)
    assert video.probe(path).duration_s == pytest.approx(2, abs=0.05)
    data, size = path.read_bytes(), 188 if name == "a.ts" else 192
    with av.open(str(path)) as whole:
        largest = max(list(whole.demux(video=0))[20:], key=lambda packet: packet.size)
    between_packets = (largest.pos + largest.size // 2) // size * size
    for kept in (len(data) // 2 + 1, len(data) - 1, between_packets):
        path.write_bytes(data[:kept])
        with pytest.raises(BrokenFile, match="cut short"):
            video.probe(path)
