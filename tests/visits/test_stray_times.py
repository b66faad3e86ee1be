import pytest

from processing.errors import InputError
from processing.layouts.trial_sheet import read_trials
from processing.readers.ratings import read_ratings
from processing.simulation import simulate_study
from studies.catalog.models import Trial
from studies.visits.trials import save_trial
from tests.examples import populate


@pytest.mark.parametrize("later_s", [315_360_000, -315_360_000])
def test_ratings_that_jump_ten_years_are_queried(tmp_path, later_s):
    rows = (f"{second + later_s * (second > 2)},5\n" for second in range(6))
    (path := tmp_path / "ratings.csv").write_text("time (s),valence\n" + "".join(rows))
    with pytest.raises(InputError, match=r"line 5.*jumps by 3,650 days"):
        read_ratings(path)


def test_a_sheet_with_one_trial_in_unix_time_is_queried(tmp_path):
    rows = "participant,stimulus,start,end\nP1,a,0,60\nP1,b,1700000000,1700000060\n"
    (path := tmp_path / "trials.csv").write_text(rows)
    with pytest.raises(InputError, match=r"line 3.*19,676 days after the one on line 2"):
        read_trials(path)


def test_an_onset_typed_in_unix_time_is_queried(cast):
    populate(cast.study, simulate_study(1, 2, 10, ("eda",)))
    trial = Trial.objects.last()
    trial.onset_s = 1.7e9
    with pytest.raises(InputError, match="days from the rest of the visit"):
        save_trial(trial, trial.stimulus.code, None)
    assert Trial.objects.last().onset_s < 1000
