import pytest

from processing.alignment.placement import Placement
from processing.layouts.log_trials import stimulus_code
from processing.layouts.rated_trials import rate_trials
from processing.readers.ratings import read_ratings
from processing.study import Trial


@pytest.mark.parametrize("label", ["{}", "{}.mp4", "videos/{}.mp4"])
def test_a_trial_never_gets_ratings_that_name_another_video(tmp_path, label):
    rows = [
        f"{start_s + step / 2},{label.format(video)},{valence}"
        for video, start_s, valence in [("storm", 0, 2), ("calm", 20, 8)]
        for step in range(40)
    ]
    path = tmp_path / "P01_ratings.csv"
    path.write_text("\n".join(["time,stimulus,valence", *rows]))
    trials = [Trial("storm", 10, 20), Trial("calm", 40, 20)]

    (storm, _), notes = rate_trials(trials, read_ratings(path), "P01", "", None, None, Placement())

    assert storm.ratings[0].values.tolist() == [2] * 40
    assert notes == ["P01_ratings.csv: No valence rating falls inside a trial. Check the times."]


@pytest.mark.parametrize("file", ["clips/storm.MP4", "sounds\\storm.aiff", "storm.mts"])
def test_a_log_names_a_stimulus_by_any_file_that_the_lab_can_play(file):
    assert stimulus_code(file) == "storm"


def test_rows_that_go_by_their_times_alone_say_so(tmp_path):
    rows = [f"{second},{7 + second // 35},{2 + 6 * (second > 35)}" for second in range(70)]
    (path := tmp_path / "P01_ratings.csv").write_text("\n".join(["time,video,valence", *rows]))
    trials = [Trial("storm", 10, 20), Trial("calm", 40, 20)]

    rated, [note] = rate_trials(trials, read_ratings(path), "P01", "", None, None, Placement())

    assert [set(trial.ratings[0].values) for trial in rated] == [{2}, {8}]
    assert "No trial shows “7”, “8”, so its rows were placed by their times alone" in note
