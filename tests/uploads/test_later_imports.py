"""What sheets and imports may change in a study that already has people and stimuli."""

import pytest

from studies.catalog.models import Trial
from studies.recordings.loading import included
from tests.examples import picture, stored_file
from tests.uploads.steps import add, eda, import_study, review

FILES = {
    "trials.csv": "participant,stimulus,start,end\nP01,storm-1,0,20\nP02,storm-1,0,20",
    "participants.csv": "participant,Consent,email\nP01,yes,a@example.org\nP02,,b@example.org",
    "recordings/P01/eda.csv": eda(),
    "recordings/P02/eda.csv": eda(seed=1),
}


@pytest.mark.parametrize("bring_in", [add, import_study])
def test_someone_whose_sheet_says_no_consent_is_not_analysed(cast, bring_in):
    bring_in(cast, FILES)
    assert [visit.participant.code for visit in included(cast.study).visits] == ["P01"]


def test_the_review_says_which_columns_were_dropped(cast):
    batch = review(cast, {"participants.csv": FILES["participants.csv"]})
    assert "were left out: email" in cast.editor.get(batch.get_absolute_url()).text


def test_an_import_neither_doubles_a_stimulus_nor_replaces_its_media(cast):
    original = stored_file(cast.study)
    cast.study.stimuli.create(code="Storm 01", original=original)
    job = import_study(cast, FILES | {"stimuli/storm-1.png": picture()})
    stimulus = cast.study.stimuli.get()
    assert (stimulus.original, Trial.objects.filter(stimulus=stimulus).count()) == (original, 2)
    assert job.log.filter(text__contains="keeps its own media").exists()
