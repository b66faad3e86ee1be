import json
import re

import numpy as np
import polars as pl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from processing.cleaning.light_reflex import followed
from processing.evaluation.result import Predictions
from processing.features.settings import PreprocessSettings
from processing.kinds import Kind
from processing.signals import Signal
from processing.simulation import simulate
from processing.simulation.videos import BANGING, write_video
from processing.study import Rating, Study, Trial, Visit
from studies.analyses.background import stimulus_digests
from studies.analyses.inputs import stale_reasons
from studies.analyses.start_analysis import analyse_here
from studies.quality.preprocessing import changed_since, start_preprocessing
from studies.runs.inputs import stale_reasons as stale_runs
from studies.runs.start_run import start_application
from studies.screening.body_curves import body_curves
from studies.screening.content import video_content
from studies.screening.selection import Reader, Selection
from studies.sharing.disclosure import Disclosure
from studies.sharing.report.document import report_html
from studies.stimuli.contents import content_of, queue_unread, read_contents
from studies.stimuli.models import MediaContent
from tests.cast import work
from tests.examples import finished_run, populate
from tests.processing.test_video_content import ffmpeg, tone, write_sound
from tests.quality.pages import downloaded
from tests.screening.test_room import address, content, lanes, trace, watch
from tests.uploads.steps import add

SRT = "1\n00:00:06,500 --> 00:00:08,000\nRun, Zoë & co!\n"


@pytest.fixture(scope="module")
def storm(tmp_path_factory):
    """A simulated film with two flashes and bangs, a cut at 14 s, and two lines."""
    clip = simulate(1, 2, 28, ("eda",)).clips[1]
    write_video(clip, path := tmp_path_factory.mktemp("film") / "storm.mp4")
    return clip, path.read_bytes()


def save(cast, stimulus=None, **fields):
    page = f"{stimulus.pk}/edit" if stimulus else "new"
    files = {k: SimpleUploadedFile(*v) if isinstance(v, tuple) else v for k, v in fields.items()}
    response = cast.editor.post(f"/s/films/stimuli/{page}/", {"code": "film", **files})
    work()
    return response


@pytest.fixture
def film(cast, storm):
    clip, data = storm
    save(cast, media_file=("storm.mp4", data))
    for person in range(7):

        def arousal(times_s, size=1.5 + person / 10):
            after_s = np.maximum(times_s[:, None] - clip.events_s - 1, 0)
            return 3 + size * (after_s * np.exp(1 - after_s / 1.5)).sum(axis=1) + times_s / 20

        stimulus = watch(cast.study, f"P{person}", trace(arousal, "arousal", 28), duration_s=28)
    return stimulus


def test_the_pages_show_what_is_in_the_video(cast, film, storm):
    found = content(film)
    titles = [title.split(" (")[0] for title in lanes(found)]
    assert titles[:6] == ["Arousal", "Shots", "Brightness", "Motion", "Loudness", "Subtitles"]
    for event_s in storm[0].events_s:
        named = {
            cause.text
            for told, causes in found.explained_moments
            for cause in causes
            if told.title == "Arousal turns up" and abs(cause.time_s - event_s) < 0.25
        }
        assert named == {"Flash", "Loud sound"}
    [explained] = [t for t in found.analysis.tables if t.title.startswith("How much")]
    assert explained.rows[0][4] > 0.5
    trial = cast.viewer.get(reverse("results:trial", args=["films", film.trials.first().pk])).text
    assert "Loudness (LUFS)" in trial
    assert "Look at the sky." in trial


def test_shots_are_ranked(cast, film):
    def order(rank):
        page = cast.viewer.get(address("shots", film), {"rank": rank}).text
        means = re.findall(r'title="7 people">([\d.]+)', page)
        return re.findall(r"Shot (\d)", page), [*map(float, means)]

    assert order("")[0] == order("nothing")[0] == ["1", "2"]
    (high, falling), (low, rising) = order("arousal"), order("-arousal")
    assert (high, falling) == (low[::-1], rising[::-1])
    assert falling[0] > falling[1]


def test_a_file_of_subtitles_replaces_the_track_and_is_kept_from_guests_without_media(cast, film):
    assert "holds no subtitles" in save(cast, film, subtitles=("a.srt", b"hello")).text
    save(cast, film, subtitles=("a.srt", SRT.encode("cp1252")))
    assert content_of(cast.study, film.pk).lines == [(6.5, 8, "Run, Zoë & co!")]
    for media in (True, False, True):
        found = video_content(film, Selection(), Reader(media=media), lambda *_: "/media")
        shown = json.dumps(found.player.spec), found.subtitles, found.explained_moments
        assert ("Run, Zo" in str(shown[0]), "Run, Zo" in str(shown[1])) == (media, media)
        assert media or "Run, Zo" not in str(shown[2])
        assert "Loudness (LUFS)" in lanes(found)
    report = report_html(cast.study, [], [film], Disclosure(True, True), [], [])
    assert "Loud sound, Flash" in report
    assert "Run, Zo" not in report
    save(cast, film, remove_subtitles="on")
    assert content_of(cast.study, film.pk).lines[0].text == "Look at the sky."


def test_stored_videos_are_read_once_and_a_new_file_anew(cast, film, tmp_path):
    MediaContent.objects.all().delete()  # as an earlier version left it
    assert "Shots" not in lanes(content(film))
    for _ in range(2):
        queue_unread()
        work()
    assert read_contents.jobs(cast.study).count() == 1
    assert content_of(cast.study, film.pk).cuts_s == [14]
    assert "Shots" in lanes(content(film))

    save(
        cast, film, media_file=("song.wav", write_sound(tmp_path / "a", tone(28, 0.1)).read_bytes())
    )
    film.refresh_from_db()
    assert (film.form, film.media_type, film.duration_s) == ("sound", "audio/wav", 28)
    assert list(lanes(content(film)))[:2] == ["Arousal", "Loudness (LUFS)"]
    assert "Sound only" in cast.viewer.get(address("video", film)).text


def test_music_and_subtitles_can_be_dropped_in_with_other_files(cast, tmp_path):
    song = write_sound(tmp_path / "a", tone(2, 0.1), 22_050)
    ffmpeg("-i", song, tmp_path / "a.mp3")
    files = {"lab/Song.en.srt": SRT, "lab/song.mp3": (tmp_path / "a.mp3").read_bytes()}
    add(cast, files | {"lab/notes.srt": SRT})
    stimulus = cast.study.stimuli.get()
    assert (stimulus.code, stimulus.form, stimulus.media_type) == ("song", "sound", "audio/mp4")
    found = content_of(cast.study, stimulus.pk)
    assert (list(found.curves), found.lines[0].text) == (["loudness"], "Run, Zoë & co!")


def test_a_pupil_that_follows_the_light_gets_a_corrected_lane(cast, film):
    light = np.repeat(content_of(cast.study, film.pk).curves["brightness"], 3)
    for number in range(4):
        size = 5 - 4 * followed(np.roll(light, 8), 0.5, 1 / 30)
        size += np.random.default_rng(number).normal(0, 0.01, len(size))
        pupil = Signal("pupil", Kind.PUPIL, "mm", 30, size)
        populate(cast.study, Study((Visit(f"E{number}", "1", (pupil,), (Trial("film", 0, 28),)),)))
    start_preprocessing(cast.study)
    work()
    body = {one.name: one for one in content(film, lane=("pupil size",)).cohort.body}
    measured, corrected = body["pupil size"], body["pupil size, corrected for brightness"]
    assert np.nanstd(corrected.values) < 0.3 * np.nanstd(measured.values)


def test_tables_runs_and_models_read_pupils_without_the_light(cast, film):
    """The ratings follow the light too, so measured pupil size would seem to predict them."""
    light = np.repeat(content_of(cast.study, film.pk).curves["brightness"], 3)
    reflex = followed(np.roll(light, 8), 0.5, 1 / 30)
    felt = Rating("valence", 1 + 8 * reflex / reflex.max(), np.arange(len(light)) / 30)
    people = [f"E{number}" for number in range(4)]
    for number, code in enumerate(people):
        size = 5 - 4 * reflex + np.random.default_rng(number).normal(0, 0.05, len(light))
        pupil = Signal("pupil", Kind.PUPIL, "mm", 30, size)
        trials = (Trial("film", 0, 28, ratings=(felt,)),)
        populate(cast.study, Study((Visit(code, "1", (pupil,), trials),)))
    MediaContent.objects.all().delete()  # a job reads the film for itself, even before it plays
    cast.study.stimuli.update(playable=None, duration_s=None)
    asked = {"features": ["pupil_mean"], "window_s": 1}

    def run(**more):
        return finished_run(cast.study, participants=people, **asked, **more)

    def table_sd(**more):
        start_preprocessing(cast.study, None, PreprocessSettings(**asked, **more))
        work()
        return pl.read_parquet(downloaded(cast.viewer, "parquet"))["pupil.pupil_mean"].std()

    def spread(source):
        applied = start_application(source, cast.study, None, ["E0"])
        work()
        applied.refresh_from_db()
        return Predictions.load(applied.result.path).model.std()

    corrected, measured = run(), run(correct_pupil=False)
    assert corrected.loaded.predictions.model.std() < 0.5 * measured.loaded.predictions.model.std()
    assert spread(corrected) < 0.5 * spread(measured)
    assert cast.study.stimuli.get(pk=film.pk).duration_s == film.duration_s > 27
    assert "was corrected for brightness" in corrected.summary.notes[-1]
    assert "brightness" not in str(measured.summary.notes)
    assert table_sd(correct_pupil=False) > 3 * table_sd()

    assert (stale_runs(cast.study, [corrected, measured]), changed_since(cast.study)) == ({}, [])
    MediaContent.objects.all().delete()
    assert stale_runs(cast.study, [corrected, measured]) == {
        corrected: ["The stimuli's brightness changed: E0, E1, E2, E3."]
    }
    assert changed_since(cast.study) == people


def test_responses_lock_to_events_in_the_video_and_turn_stale_with_them(cast, film):
    film.scenes.create(name="Calm", start_s=2, end_s=5)
    asked = {"measure": "arousal", "baseline": "before", "to_s": 3}
    analysis = analyse_here(cast.study, "differences", asked | {"events": "cuts,flashes,scenes"})
    numbers = analysis.report.numbers
    assert numbers["trials"] == 7 * 4
    gaps = {(one["a"], one["b"]): one["estimate"] for one in numbers["contrasts"]}
    assert abs(gaps.get(("cut", "flash")) or gaps["flash", "cut"]) > 1
    lines = analyse_here(cast.study, "table", {"events": "lines", "words": "SKY"})
    assert lines.job.state == "done"
    assert stale_reasons(cast.study, [analysis, lines]) == {}

    film.scenes.create(name="Storm", start_s=9, end_s=12)
    assert stale_reasons(cast.study, [analysis, lines]) == {analysis: ["The scenes changed."]}
    save(cast, film, subtitles=("a.srt", SRT.encode()))
    assert "subtitles changed" in stale_reasons(cast.study, [lines])[lines][0]


def test_scenes_that_move_to_another_stimulus_count_as_changed_but_a_rename_does_not(cast, film):
    other = cast.study.stimuli.create(code="other")
    film.scenes.create(name="Calm", start_s=2, end_s=5)
    before = stimulus_digests(cast.study)
    film.code = "renamed"
    film.save()
    assert stimulus_digests(cast.study) == before
    film.scenes.update(stimulus=other)
    assert stimulus_digests(cast.study)["scenes"] != before["scenes"]


def test_each_flash_and_bang_of_the_demo_is_named_at_its_moment(demo_lab, page):
    clips = simulate(1, 6, 60, ("eda",), conditions=3).clips
    demo_lab.sign_in(page)
    page.goto(f"{demo_lab.url}/s/demo/screening/")
    banging = [clip for clip in clips if clip.mood.event in BANGING]
    assert len(banging) == 4
    for clip in banging:
        url = page.get_by_role("link", name=clip.title).get_attribute("href")
        moments = page.request.get(demo_lab.url + url).text().split("<li data-kind")
        rises = re.sub(
            "<.*?>", "", " ".join(one for one in moments if "<b>Arousal turns up" in one)
        )
        for kind in ("Flash", "Loud sound"):
            named_s = [float(at) for at in re.findall(rf"{kind} 0:(\d+)", rises)]
            assert named_s == pytest.approx(clip.events_s, abs=0.7)  # shown to the second


def test_frames_subtitles_and_shots_in_a_browser(demo_lab, page):
    demo_lab.sign_in(page)
    page.goto(f"{demo_lab.url}/s/demo/screening/")
    page.get_by_role("link", name="The storm").click()
    page.locator(".moments [data-painted]").first.wait_for()
    page.get_by_label("Search the subtitles").fill("ANOTHER")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("#t=30.5"))

    shots = page.get_by_role("region", name="Shots")
    shots.get_by_role("button", name="Arousal").click()
    shots.locator("[aria-sort=descending]").wait_for()
    shots.locator("[data-painted]").first.wait_for()
    shots.get_by_role("button", name="Shot 2").click()
    page.wait_for_url(re.compile(r"/\d+/#.*span=15.00-30.00"))


@pytest.mark.parametrize(
    ("sites", "names"),
    [
        ([""], ["movement"]),
        (["hip ", "wrist_"], ["acceleration hip, movement", "acceleration wrist, movement"]),
    ],
)
def test_a_sensors_axes_make_one_lane(cast, sites, names):
    rng = np.random.default_rng(0)
    axes = tuple(
        Signal(site + axis, Kind.ACCELERATION, "g", 32, rng.normal(axis == "z", 0.05, 32 * 30))
        for site in sites
        for axis in "xyz"
    )
    populate(cast.study, Study((Visit("P0", "1", axes, (Trial("film", 2, 20),)),)))
    start_preprocessing(cast.study)
    work()
    assert list(body_curves(cast.study)) == names
