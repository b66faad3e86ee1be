"""A sitting, the player and an upload in the engines that Chromium's tests leave out.

The videos and the participants are simulated.
"""

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from studies.catalog.models import Stimulus
from studies.collection import links
from studies.collection.models import Viewing
from studies.collection.timing import TOLERANCE_S
from studies.stimuli.media import save_stimulus
from studies.uploads.models import Upload
from tests.browsers import drivers
from tests.cast import work
from tests.examples import populate
from tests.processing.test_video_content import SRT, ffmpeg
from tests.results.test_in_browser import PLAYHEAD_ERRORS

# Selenium warns of its own way of starting WebKit.
pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr:DeprecationWarning")

VIDEO_S, RATE_HZ = 4, 10
FRAME_NUMBER = """((pen) => {
  pen.drawImage(video, 0, 0);
  return Math.round(pen.getImageData(8, 8, 1, 1).data[1] / 255 * 219 / 5);
})(new OffscreenCanvas(9, 9).getContext("2d"))"""
# Apart from the page's code, note when each frame is really shown, going by its pixels.
NOTE_FRAMES = f"""
window.shown = [];
const video = document.querySelector("video");
const note = (_, {{ expectedDisplayTime }}) => {{
  const wall = (Date.now() - performance.now() + expectedDisplayTime) / 1000;
  if (!video.paused) shown.push([{FRAME_NUMBER} / {RATE_HZ}, wall]);
  video.requestVideoFrameCallback(note);
}};
video.requestVideoFrameCallback(note);
"""


@pytest.fixture(scope="module", params=[drivers.firefox, drivers.webkit])
def engine(request, tmp_path_factory):
    with drivers.window(request.param, tmp_path_factory.mktemp("browser")) as window:
        yield window


@pytest.fixture
def address(live_server):
    return live_server.url.replace("localhost", "127.0.0.1")


@pytest.fixture
def window(engine, cast, address):
    yield engine
    faults = engine.read("faults")
    engine.driver.get("about:blank")
    assert faults == []


def add_video(cast, stimulus, folder, subtitled=False):
    """With sound, which autoplay rules look for. Each frame is five levels above the last."""
    (lines := folder / "lines.srt").write_text(SRT, "utf-8")
    picture = (
        f"color=s=64x36:r={RATE_HZ}:d={VIDEO_S},geq=16+5*N:128:128[out0];sine=d={VIDEO_S}[out1]"
    )
    track = ("-i", lines, "-c:s", "mov_text") * subtitled
    ffmpeg("-f", "lavfi", "-i", picture, *track, path := folder / f"{stimulus.code}.mp4")
    save_stimulus(stimulus, cast.editor.user, SimpleUploadedFile(path.name, path.read_bytes()))
    work()


def test_a_sitting_is_stored_in_step_with_the_frames(window, cast, address, tmp_path):
    for code in ("plain", "subtitled"):
        add_video(cast, Stimulus(study=cast.study, code=code), tmp_path, code == "subtitled")
    task = cast.study.rating_tasks.create(gap_s=1, rate_after=True)
    task.videos.set(cast.study.stimuli.all())
    window.open(address + links.make_links(task, None, ["P01"], 1)["P01"])
    window.press("I agree")
    for step in range(1, 6):
        window.find("[data-part=practice-count]", f"{step} of")
        window.drag(window.find(".target"), (0.5, 0.5))
    window.run(NOTE_FRAMES)
    # Where the video is whenever the pointer is, since a busy machine may take its time.
    window.run(
        "window.moves = []; for (const name of ['pointerdown', 'pointerup'])"
        "addEventListener(name, () => moves.push(document.querySelector('video').currentTime))"
    )
    window.press("Start")
    seen = []
    for _ in range(2):
        window.until("video.currentTime > 0.5 && !video.paused")
        window.drag(window.find("[data-screen=video] .pad"), (0.4, 0.6), (0.75, 0.25))
        moves = window.read("moves.slice(-2)")
        window.find(".nine:first-of-type label", "3").click()
        window.find(".nine:last-of-type label", "8").click()
        seen.append((*moves, np.array(window.read("shown.splice(0)"))))
        window.press("Next")
    window.find("h1", "Thank you")
    assert window.read("localStorage.length") == 0

    for viewing, (from_s, to_s, frames) in zip(Viewing.objects.all(), seen, strict=True):
        assert (viewing.finished, viewing.overall, viewing.devices) == (True, [3, 8], ["mouse"])
        trials = viewing.stimulus.trials.all()
        for dimension in ("valence", "arousal"):
            parts = [trial.annotations.get(dimension=dimension).rating() for trial in trials]
            times_s, values = np.hstack([[part.times_s, part.values] for part in parts])
            assert np.diff([0, *times_s, VIDEO_S]).max() < 1
            assert set(values[times_s < from_s - 0.01]) == {5}
            assert set(values[times_s > to_s + 0.01].round(1)) == {7}
        trial = max(trials, key=lambda part: part.duration_s - part.resumed_s)
        video_s, wall_s = frames[frames[:, 0] >= trial.resumed_s].T
        shown_s = np.median((wall_s - video_s)[video_s <= trial.duration_s])
        error_s = trial.visit.started_at.timestamp() + trial.onset_s - shown_s
        print(f"{window.driver.name}: the stored onset is {error_s:+.3f} s from the frames")
        assert abs(error_s) < TOLERANCE_S


def test_the_player_shows_the_frame_under_its_playhead(window, cast, address, tmp_path):
    stimulus = populate(cast.study, participants=3).stimuli.exclude(trials=None).last()
    add_video(cast, stimulus, tmp_path)
    window.sign_in(address, cast.editor)
    window.open(f"{address}/s/films/screening/{stimulus.pk}/#t=1.25")

    def comes_to(frame, clock):
        window.until(f"!video.seeking && video.readyState > 1 && {FRAME_NUMBER} === {frame}")
        window.find("[data-part=time]", clock)

    comes_to(12, "0:01.2")
    window.find("[data-part=forward]").click()
    comes_to(13, "0:01.3")
    end_s = window.read("document.querySelector('.lanes').layout.xaxis.range[1]")
    lane = window.find(".lanes .nsewdrag")
    window.run("arguments[0].scrollIntoView({ block: 'center' })", lane)
    window.drag(lane, (0.55 / end_s, 0.5))
    comes_to(5, "0:00.5")
    window.find("[data-part=loop]").click()  # so that it is playing, however slow the machine
    window.find("[data-part=play]").click()
    window.until("video.currentTime > 0.7")
    assert np.median(window.read(f"({PLAYHEAD_ERRORS})(7)")) < 1 / RATE_HZ


def test_a_file_arrives_whole_from_its_pieces(window, cast, address, tmp_path):
    content = np.random.default_rng(0).bytes(17 * 2**20)
    (path := tmp_path / "Zoë P01.bin").write_bytes(content)
    window.sign_in(address, cast.editor)
    window.open(f"{address}/s/films/add/")
    window.driver.find_element("id", "choose-files").send_keys(str(path))
    window.find("button", "Review file")
    arrival = Upload.objects.get()
    assert (arrival.name, arrival.path.read_bytes() == content) == (path.name, True)
