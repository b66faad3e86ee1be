"""Scripted participants in a real browser, with simulated videos and a simulated wristband."""

import zipfile

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from processing.simulation.clips import make_clips
from processing.simulation.videos import write_video
from studies.catalog.models import Stimulus
from studies.collection import links
from studies.collection.forms import playable_videos
from studies.collection.models import Viewing
from studies.collection.timing import TOLERANCE_S
from studies.stimuli.media import save_stimulus
from tests.cast import work
from tests.live import sign_in_as, wait_until, watched_page
from tests.processing.test_video_content import tone, write_sound

VIDEO_S = 8
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
IMPATIENT = "const wait = setTimeout; setTimeout = (act, ms) => wait(act, ms === 15000 ? 4000 : ms)"
PHONE_FAST_BY_S = 437
# The phone's clock is wrong. Apart from the page's code, note when each frame is really shown.
PHONE_SCRIPT = f"""
const trueNow = Date.now;
Date.now = () => trueNow() + {PHONE_FAST_BY_S} * 1000;
addEventListener("playing", ({{target}}) => {{
  window.onsets = [];
  const note = (_, frame) => {{
    const shown = trueNow() - performance.now() + frame.expectedDisplayTime;
    onsets.push(shown / 1000 - frame.mediaTime);
    if (!target.paused) target.requestVideoFrameCallback(note);
  }};
  target.requestVideoFrameCallback(note);
}}, true);
"""


@pytest.fixture
def invite(cast, live_server, tmp_path):
    def invite(videos, **choices):
        for clip in make_clips(np.random.default_rng(0), videos, VIDEO_S, videos):
            write_video(clip, path := tmp_path / f"{clip.code}.mp4")
            upload = SimpleUploadedFile(path.name, path.read_bytes())
            save_stimulus(Stimulus(study=cast.study, code=clip.code), cast.editor.user, upload)
        work()
        task = cast.study.rating_tasks.create(gap_s=1, **choices)
        task.videos.set(cast.study.stimuli.all())
        return live_server.url + links.make_links(task, None, ["P01"], 1)["P01"]

    return invite


def point_at(page, valence, arousal):
    box = page.locator(".pad").bounding_box()
    return box["x"] + box["width"] * (valence - 1) / 8, box["y"] + box["height"] * (9 - arousal) / 8


def practise(page, press):
    page.get_by_role("button", name="I agree").click()
    ring, counter = page.locator(".target"), page.locator("[data-part=practice-count]")
    ring.wait_for()
    steps = int(counter.inner_text().split()[-1])
    for step in range(1, steps + 1):
        counter.filter(has_text=f"{step} of").wait_for()
        box = ring.bounding_box()
        press(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.get_by_role("button", name="Start").click()


def video_time(page, at_least_s=0):
    """Waits for a video to play that far, and says where it is."""
    page.locator("video").wait_for()
    read = "document.querySelector('video').currentTime"
    wait_until(lambda: page.evaluate(read) >= at_least_s, "the video has played")
    return page.evaluate(read)


def touch(page, *script):
    """Gives each (from_s, valence, arousal). Returns when each touch began and when it was over."""
    done = []
    for from_s, *rating in script:
        began_s = video_time(page, from_s)
        page.touchscreen.tap(*point_at(page, *rating))
        done.append((began_s, video_time(page), rating))
    return done


def true_onset_s(page):
    return float(np.median(page.evaluate("onsets")))


def rate_overall(page, *values):
    for scale, value in enumerate(values):
        page.locator(".nine").nth(scale).get_by_text(str(value), exact=True).click()
    page.get_by_role("button", name="Next").click()


def stored_trace(trials, dimension):
    parts = [trial.annotations.get(dimension=dimension).rating() for trial in trials]
    return np.hstack([[part.times_s, part.values] for part in parts])


def assert_trace_follows(trials, touches):
    (times_s, valence), (_, arousal) = (stored_trace(trials, d) for d in ("valence", "arousal"))
    values = np.column_stack([valence, arousal])
    assert len(times_s) >= 10 * VIDEO_S
    assert np.diff([0, *times_s, VIDEO_S]).max() < 1
    ends_s = [began_s for began_s, _, _ in touches] + [VIDEO_S]
    for (_, from_s, rating), to_s in zip([(0, 0, [5, 5]), *touches], ends_s, strict=True):
        held = values[(times_s > from_s + 0.01) & (times_s < to_s - 0.01)]
        assert len(held)
        np.testing.assert_allclose(held - rating, 0, atol=0.05)


def write_e4(path, start_s):
    """Its skin conductance rises by 0.01 µS a second, so any reading tells when it was taken."""
    ramp = 1 + np.arange(4 * 1800) / 400
    with zipfile.ZipFile(path, "w") as archive:
        for name, values in {"EDA.csv": ramp, "TEMP.csv": np.full(len(ramp), 33)}.items():
            archive.writestr(name, "".join(f"{cell:.6f}\n" for cell in (start_s, 4, *values)))
    return path


def upload(browser, live_server, editor, path):
    with watched_page(browser) as page:
        sign_in_as(page, editor, live_server.url)
        page.goto(f"{live_server.url}/s/films/add/")
        page.locator("#choose-files").set_input_files(path)
        page.get_by_role("button", name="Review file").click()
        wait_until(work, "the file has been looked at")
        page.get_by_role("button", name="Add 1 to the study").click()
        wait_until(work, "the file has been added")


def test_a_phone_loses_its_connection_and_a_wristband_then_aligns(
    cast, invite, browser, live_server, tmp_path
):
    url = invite(videos=2, rate_after=True)
    with watched_page(browser, **PHONE) as page:
        page.add_init_script(PHONE_SCRIPT)
        page.goto(url)
        practise(page, page.touchscreen.tap)

        # The first video plays on through the outage.
        touches = [touch(page, (1, 7, 7))]
        page.context.set_offline(True)
        touches[0] += touch(page, (3, 3, 8), (5.5, 2, 4))
        onsets_s = [true_onset_s(page)]
        page.get_by_text("No connection").wait_for()
        assert not Viewing.objects.get(number=1).ended
        page.context.set_offline(False)
        rate_overall(page, 3, 8)

        # In the second, the page is closed with ratings unsent, and opened again later.
        video_time(page)
        page.context.set_offline(True)
        offline_at_s = video_time(page)
        touches.append(touch(page, (1, 8, 4), (2.5, 6, 2)))
        onsets_s.append(true_onset_s(page))
        left_at_s = video_time(page, 4)
        page.goto("about:blank")
        assert Viewing.objects.get(number=2).rated_s <= offline_at_s
        page.context.set_offline(False)
        page.goto(url)
        page.get_by_role("button", name="Carry on").click()
        touches[1] += touch(page, (6.5, 4, 6))
        rate_overall(page, 6, 2)
        page.get_by_role("heading", name="Thank you").wait_for()
        assert page.evaluate("localStorage.length") == 0

    first, second = viewings = list(Viewing.objects.all())
    for viewing, touched in zip(viewings, touches, strict=True):
        assert_trace_follows(viewing.stimulus.trials.all(), touched)
        assert abs(viewing.clock_offset_s + PHONE_FAST_BY_S) <= viewing.clock_error_s + 0.02
    assert first.trial.annotations.get(dimension="arousal overall").value == 8
    assert first.trial.duration_s == pytest.approx(VIDEO_S, abs=0.1)
    (reload,) = (stall for stall in second.stalls if stall["cause"] == "page reloaded")
    assert left_at_s - 0.2 <= reload["at_s"] == second.trial.duration_s < 6.5
    rest = second.stimulus.trials.last()
    assert rest.onset_s - second.trial.onset_s == pytest.approx(reload["length_s"], abs=0.5)
    assert rest.duration_s == pytest.approx(VIDEO_S, abs=0.1)

    start_s = int(onsets_s[0]) - 180
    upload(browser, live_server, cast.editor, write_e4(tmp_path / "P01_E4.zip", start_s))
    eda = first.trial.visit.recordings.get().channels.get(kind="eda").signal()
    times_s = eda.start_s + np.arange(len(eda.values)) / eda.rate_hz
    for viewing, onset_s in zip(viewings, onsets_s, strict=True):
        taken_s = start_s + (np.interp(viewing.trial.onset_s, times_s, eda.values) - 1) * 100
        print(f"Video {viewing.number}: the wristband is {taken_s - onset_s:+.3f} s out")
        assert taken_s == pytest.approx(onset_s, abs=TOLERANCE_S)


def test_mouse_keyboard_gamepad_and_a_pause(invite, page):
    """The gamepad is simulated, beside pedals that rest off centre."""
    page.add_init_script(
        "window.stick = {index: 2, axes: [0, 0], buttons: [{pressed: false}]};"
        "navigator.getGamepads = () => [null, {index: 1, axes: [-1, -1], buttons: []}, stick]"
    )
    page.goto(invite(videos=1, rate_after=True))
    practise(page, page.mouse.click)
    video_time(page)
    page.keyboard.down("ArrowLeft")
    video_time(page, 3)
    page.keyboard.up("ArrowLeft")
    # As an incoming call does.
    paused_at_s = page.locator("video").evaluate("video => (video.pause(), video.currentTime)")
    page.wait_for_timeout(500)
    # Asking whether another tab has gone on gets no answer, and buttons must not wait for one.
    page.route("**/progress/", lambda route: route.request.method == "GET" or route.fallback())
    carry_on = page.get_by_role("button", name="Carry on")
    carry_on.press("Enter")
    assert not carry_on.is_visible()
    page.evaluate("stick.axes = [0.5, -0.25]")
    video_time(page, 5)
    page.evaluate("stick.axes = [0.02, 0]")
    video_time(page, 6.5)
    page.mouse.click(*point_at(page, 5, 2))
    page.locator(".nine").first.wait_for()
    right, button = "stick.axes[0] = ", "stick.buttons[0].pressed = "
    for control in (right, right, button, right, button):
        for position in "10":
            page.evaluate(control + position)
            page.evaluate("new Promise((done) => setTimeout(done, 100))")
    assert not page.locator(".nine").first.is_visible()
    page.get_by_role("heading", name="Thank you").wait_for()

    viewing = Viewing.objects.get()
    stops = [[1, 5], [7, 6], [5, 5], [5, 2]]
    for video_s, *rating in viewing.samples[:, [0, 2, 3]]:
        if video_s > 1 and stops and np.allclose(rating, stops[0], atol=0.05):
            stops.pop(0)
    assert stops == []
    assert viewing.overall == [6, 5]
    assert viewing.devices == ["gamepad", "keyboard", "mouse"]
    assert "playback paused" in [stall["cause"] for stall in viewing.stalls]
    assert viewing.trial.duration_s <= paused_at_s + 0.2


def test_a_stalled_download_and_an_old_tab_do_not_stop_a_sitting(invite, browser):
    url, held = invite(videos=1, rate_after=True), []
    with watched_page(browser, **PHONE) as old, watched_page(browser, **PHONE) as page:
        # The first request for the video is never answered, and patience is short.
        page.route("**/videos/*/", lambda route: held.append(route), times=1)
        page.add_init_script(IMPATIENT)
        page.goto(url)
        practise(page, page.touchscreen.tap)
        old.goto(url)
        old.get_by_role("button", name="Start").wait_for()

        scale = page.locator(".nine").first
        scale.wait_for()
        assert len(held) == 1
        outline = "one => getComputedStyle(one).outlineStyle"
        assert scale.locator("label").first.evaluate(outline) == "none"
        rate_overall(page, 3, 8)
        page.get_by_role("heading", name="Thank you").wait_for()

        old.get_by_role("button", name="Start").click()
        old.get_by_role("link", name="Carry on from there").click()
        old.get_by_role("heading", name="Thank you").wait_for()
    assert Viewing.objects.get().link.stopped_by == ""


def test_music_can_be_rated(cast, live_server, browser, tmp_path):
    song = write_sound(tmp_path / "song.wav", tone(3, 0.01))
    upload = SimpleUploadedFile(song.name, song.read_bytes())
    save_stimulus(Stimulus(study=cast.study, code="song"), cast.editor.user, upload)
    work()
    task = cast.study.rating_tasks.create(gap_s=1)
    task.videos.set(playable_videos(cast.study))
    with watched_page(browser, **PHONE) as page:
        page.goto(live_server.url + links.make_links(task, None, ["P01"], 1)["P01"])
        practise(page, page.touchscreen.tap)
        wait_until(Viewing.objects.filter(finished=True).exists, "the song has been rated")
    assert Viewing.objects.get().rated_s == pytest.approx(3, abs=0.2)
