"""Odd or long text is kept whole or refused, on SQLite and PostgreSQL alike."""

import pytest

from studies.recordings.models import Recording
from studies.uploads.models import Item
from tests.examples import picture
from tests.uploads.steps import add, eda, import_study, review

TRIALS = "participant,stimulus,start,end,condition\n{},{},0,20,{}"


@pytest.mark.parametrize("place", range(3))
def test_an_import_refuses_a_code_that_is_too_long(cast, place):
    codes = ["P01", "storm", "scary"]
    codes[place] = "x" * 101
    files = {"trials.csv": TRIALS.format(*codes), f"recordings/{codes[0]}/eda.csv": eda()}
    job = import_study(cast, files)
    assert (job.state, "over 100 characters" in job.message) == ("failed", True)
    assert not cast.study.participants.exists()


def test_null_characters_in_a_file_do_not_reach_the_database(cast):
    files = {
        "P01_eda.csv": eda().replace("eda", "eda le\0ft"),
        "P01_events.csv": "time (s),label\n1,st\0art\n20,stop",
        "trials.csv": TRIALS.format("P01", "storm", "sca\0ry"),
        "participants.csv": "participant,gro\0up\nP01,o\0ne",
    }
    assert add(cast, files).message == "Added 4 files."
    signals, events = Recording.objects.all()
    assert signals.channels.get().name == "eda left"
    assert events.events[0]["label"] == "st\ufffdart"
    assert signals.visit.trials.get().condition == "sca\ufffdry"
    assert signals.visit.participant.attributes == {"group": "o\ufffdne"}


@pytest.mark.parametrize("bring_in", [add, import_study])
def test_a_long_description_is_kept_whole(cast, bring_in):
    description = "Waves break on a shore. " * 20 + "The end."
    files = {"trials.csv": TRIALS.format("P01", "sea", ""), "recordings/P01/eda.csv": eda()}
    bring_in(cast, files | {"stimuli.csv": f"stimulus,title\nsea,{description}"})
    assert cast.study.stimuli.get().title == description


def test_a_videos_long_name_is_not_cut_to_make_a_code(cast):
    review(cast, {f"{'x' * 101}.png": picture()})
    assert Item.objects.get().obstacle == "Say which stimulus it shows."
