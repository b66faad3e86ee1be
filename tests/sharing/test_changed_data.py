"""What guests have seen bars its repeat whatever has changed, and wherever the study has gone."""

import pytest
from django.db.models import F
from django.test import Client

from studies.catalog.models import Trial
from studies.recordings.models import Annotation
from studies.withdrawal.withdraw import withdraw
from tests import examples
from tests.archives.test_archive import restored, valab
from tests.sharing.links import make_link

WITHHELD = "could give someone away"


def is_shown(study, run=None, analysis=None):
    link = make_link(study, [run] if run else [])
    link.analyses.set([analysis] if analysis else [])
    path = f"runs/{run.number}/" if run else f"analyses/{analysis.number}/"
    return WITHHELD not in Client().get(link.url + path).text


def new_results_shown(study):
    return [
        is_shown(study, run=examples.finished_run(study, features=["statistics"])),
        is_shown(study, analysis=examples.finished_analysis(study, measure="valence")),
    ]


def video_page(study):
    link = make_link(study, [], [stimulus := examples.trial(study).stimulus])
    return Client().get(f"{link.url}videos/{stimulus.pk}/")


def raters_shown(study):
    content = video_page(study).context.get("content")
    return content.analysis.raters if content else 0


@pytest.mark.parametrize(
    "change",
    [
        lambda study: study.stimuli.filter(pk=study.stimuli.first().pk).update(code="renamed"),
        lambda study: Annotation.objects.update(scale_high=11),
        lambda study: Trial.objects.update(onset_s=F("onset_s") + 1),
    ],
    ids=["renamed", "rescaled", "shifted"],
)
def test_a_change_for_everyone_hides_no_correction_for_one(cast, change):
    study = examples.populate(cast.study, participants=6, clips=2)
    assert new_results_shown(study) == [True, True]
    change(study)
    Trial.objects.filter(pk=examples.trial(study).pk).update(duration_s=15)
    assert new_results_shown(study) == [False, False]


def test_a_restored_study_remembers_what_guests_saw(cast, tmp_path):
    study = examples.populate(cast.study, participants=6, clips=2)
    assert (new_results_shown(study), raters_shown(study)) == ([True, True], 6)
    valab("export_study", "films", path := tmp_path / "films.zip")
    copy = restored(path)
    assert is_shown(copy, run=copy.runs.get())
    assert is_shown(copy, analysis=copy.analyses.get())
    assert raters_shown(copy) == 6

    copy = restored(path, "corrected")
    person = copy.participants.first()
    Annotation.objects.filter(trial__visit__participant=person).update(scale_high=11)
    assert (new_results_shown(copy), raters_shown(copy)) == ([False, False], 0)

    withdraw(study.participants.first(), cast.owner.user)
    valab("export_study", "films", path)
    assert WITHHELD in video_page(restored(path, "five")).text
