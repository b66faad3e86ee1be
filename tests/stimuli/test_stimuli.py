import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from processing import video
from studies.files.folders import files_folder
from studies.stimuli import media
from tests import examples
from tests.cast import work
from tests.collection.rater import Rater, ended, make_task
from tests.examples import picture


def add(cast, name, content):
    upload = SimpleUploadedFile(name, content)
    return cast.editor.post("/s/films/stimuli/new/", {"code": "clip", "media_file": upload})


def fetch(cast, part="playable", **headers):
    url = f"/s/films/stimuli/{cast.study.stimuli.first().pk}/media/{part}/"
    response = cast.viewer.get(url, headers=headers)
    return response, response.getvalue()


def test_a_picture_is_shown_as_it_came_and_goes_with_its_stimulus(
    cast, django_capture_on_commit_callbacks
):
    add(cast, "still.png", picture())
    work()
    response, content = fetch(cast)
    assert (response["Content-Type"], content) == ("image/png", picture())
    with django_capture_on_commit_callbacks(execute=True):
        cast.editor.post(f"/s/films/stimuli/{cast.study.stimuli.get().pk}/remove/")
    assert list(files_folder(cast.study.pk).iterdir()) == []


def test_a_video_that_browsers_cannot_play_is_converted(cast, real_data):
    add(cast, "flower.avi", next(real_data("formats").rglob("flower_mpeg4.avi")).read_bytes())
    work()
    stimulus = cast.study.stimuli.get()
    assert stimulus.duration_s == pytest.approx(5, abs=0.1)
    assert stimulus.original.name == "flower.avi"
    response, content = fetch(cast)
    assert (response["Content-Type"], content[4:8]) == ("video/mp4", b"ftyp")
    assert fetch(cast, "thumbnails")[1][:2] == b"\xff\xd8"


def test_what_is_not_media_is_refused_by_name_and_nothing_is_saved(cast):
    page = add(cast, "notes.mp4", b"<html>hello</html>").text
    assert "notes.mp4 is damaged, or is not a video" in page
    assert 'value="clip"' in page
    assert not cast.study.stimuli.exists()


def test_media_can_be_sought(cast):
    examples.trial(cast.study)
    response, content = fetch(cast, Range="bytes=2-4")
    assert (response.status_code, content) == (206, b"234")
    assert fetch(cast, Range="bytes=50-")[0].status_code == 416


def test_a_stimulus_in_use_stays(cast):
    stimulus = examples.trial(cast.study).stimulus
    page = cast.editor.post(f"/s/films/stimuli/{stimulus.pk}/remove/", follow=True).text
    assert "is shown in 4 trials" in page


@pytest.mark.parametrize("removed", ["a", "b"])
def test_removing_a_stimulus_while_its_job_runs_spares_the_rest(
    cast, removed, monkeypatch, django_capture_on_commit_callbacks
):
    study, poster = cast.study, video.poster
    originals = {
        study.stimuli.create(code=code): examples.stored_file(study, picture(), f"{code}.png")
        for code in "abc"
    }
    media.set_media(study, originals, None)

    def remove_first(*paths):
        with django_capture_on_commit_callbacks(execute=True):
            for stimulus in study.stimuli.filter(code=removed):
                media.remove_stimulus(stimulus, None)
        poster(*paths)

    monkeypatch.setattr(video, "poster", remove_first)
    assert [job.state for job in work()] == ["done"]
    assert [stimulus.form for stimulus in study.stimuli.all()] == ["picture", "picture"]


def test_an_edit_keeps_what_the_job_made_meanwhile(cast):
    add(cast, "still.png", picture())
    edited = cast.study.stimuli.get()
    work()
    edited.title = "Teal"
    media.save_stimulus(edited, None, None)
    assert list(cast.study.stimuli.values_list("title", "form")) == [("Teal", "picture")]


def test_a_video_is_not_taken_from_under_its_raters(cast):
    rater = Rater(make_task(cast.study, videos=1))
    cast.study.stimuli.update(original=examples.stored_file(cast.study))
    url = f"/s/films/stimuli/{rater.viewing().stimulus_id}/"
    without_media = {"code": "film", "remove_media": "on"}
    assert "people have begun" in cast.editor.post(f"{url}remove/", follow=True).text
    assert "People are rating" in cast.editor.post(f"{url}edit/", without_media).text
    assert rater.send(rater.samples(0, 10), ended()) == 204

    assert cast.editor.post(f"{url}edit/", without_media).status_code == 302
    assert "videos are not ready" in Rater(rater.task, "P02", agree=False).agree().text
