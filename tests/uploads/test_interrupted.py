"""A showing that was held up is several trials, and stays whole through later changes."""

import numpy as np
import pytest

from processing import study as plain
from studies.recordings.saving import save_trials
from studies.visits.markers import TRIAL_ONSETS, events_in
from studies.visits.trials import merge_trials
from tests.uploads.steps import add, table


@pytest.fixture
def visit(cast):
    """A minute's video that stalled for 15 s after its first 20."""
    visit = cast.study.participants.create(code="P01").visits.create(name="1")
    for onset_s, from_s, to_s in (10, 0, 20), (25, 20, 60):
        rating = plain.Rating("valence", np.ones(to_s - from_s), np.arange(from_s, to_s))
        save_trials(
            visit, [plain.Trial("storm", onset_s, to_s, ratings=(rating,), resumed_s=from_s)]
        )
    return visit


def rated_spans(visit, dimension):
    rows = (trial.annotations.get(dimension=dimension) for trial in visit.trials.all())
    return [(row.first_s, row.last_s) for row in rows]


@pytest.mark.parametrize(("onset_s", "replacing"), [(10, False), (12, False), (300, True)])
def test_a_correction_moves_every_part_with_its_ratings(visit, onset_s, replacing):
    merge_trials(visit, [plain.Trial("storm", onset_s, 60, "scary")], replacing=replacing)
    assert list(visit.trials.values_list("onset_s", "duration_s", "condition")) == [
        (onset_s, 20, "scary"),
        (onset_s + 15, 60, "scary"),
    ]
    assert rated_spans(visit, "valence") == [(0, 19), (20, 59)]


@pytest.mark.parametrize(("name", "length_s"), [("P01_storm.csv", 60), ("P01_joystick.csv", 200)])
def test_a_rating_file_gives_each_part_its_own_stretch(cast, visit, name, length_s):
    add(cast, {name: table(time_s=np.arange(length_s), arousal_1_9=np.linspace(2, 8, length_s))})
    assert rated_spans(visit, "arousal") == [(0, 19), (20, 59)]
    assert "more than once" not in str(visit.kept_ratings.get().notes)


def test_only_the_true_onset_is_offered_for_alignment(visit):
    assert [event.time_s for event in events_in(visit, TRIAL_ONSETS)] == [10]
