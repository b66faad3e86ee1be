import numpy as np
from django.urls import reverse

from processing.evaluation.result import Predictions
from processing.study import Rating
from studies.recordings.models import Channel
from studies.recordings.saving import save_ratings
from studies.results.timeline import over_time
from tests import examples


def traces(cast, trial, **query):
    figure = cast.viewer.get(reverse("results:trial_lanes", args=["films", trial.pk]), query).json()
    return {trace["name"]: trace for trace in reversed(figure["data"]) if "name" in trace}


def test_predictions_follow_a_participant_whose_code_changed(cast):
    run, trial = examples.finished_run(cast.study), examples.trial(cast.study)
    participant = trial.visit.participant
    stored = run.loaded.predictions.for_trial(participant.code, trial.visit.name, trial.onset_s)
    participant.code = "renamed"
    participant.save()
    drawn = traces(cast, trial)["Predicted"]
    np.testing.assert_allclose(drawn["y"], np.pad(stored.model, 1, "edge"), rtol=1e-5)
    assert drawn["x"] == [0, *range(1, 20, 2), 20]
    assert "Predicted" not in traces(cast, trial, run="none")


def test_a_curve_reaches_its_windows_edges_and_breaks_where_some_are_missing():
    starts_s, names = np.array([10.0, 12, 18]), np.full(3, "a")
    rows = Predictions(names, names, names, np.full(3, 10.0), starts_s, starts_s + 2, np.arange(3))
    times_s, values = over_time(rows, rows.model)
    assert times_s.tolist() == [0, 1, 3, 4, 4, 8, 9, 10]
    np.testing.assert_equal(values, [0, 0, 1, 1, np.nan, 2, 2, 2])


def test_ratings_that_stop_early_are_shown_as_missing(cast):
    trial = examples.trial(cast.study)
    save_ratings([(trial, Rating("valence", np.full(50, 7.0), np.arange(50) / 10))])
    rated = traces(cast, trial)["Rated"]
    shown = [time_s for time_s, value in zip(rated["x"], rated["y"], strict=True) if value == 7]
    assert (shown[0], round(shown[-1])) == (0, 5)
    assert rated["y"][-1] is None


def test_zooming_in_gives_the_samples_on_the_trials_clock(cast):
    trial = examples.trial(cast.study)
    channel = Channel.objects.get(recording__visit=trial.visit)
    channel.recording.offset_s = 3
    channel.recording.save()
    drawn = traces(cast, trial, **{"from": 5, "to": 6})["Skin conductance"]
    file_time_s = np.array(drawn["x"]) + trial.onset_s - 3 - channel.start_s
    samples = channel.signal().values[np.round(file_time_s * channel.rate_hz).astype(int)]
    np.testing.assert_allclose(drawn["y"], samples, rtol=1e-5)
    assert 4.5 < drawn["x"][0] <= 5 < 6 <= drawn["x"][-1] < 6.5


def test_a_point_on_a_chart_opens_its_trial_at_that_moment(cast):
    run, trial = examples.finished_run(cast.study), examples.trial(cast.study)
    visit = trial.visit
    point = {
        "participant": visit.participant.code,
        "visit": visit.name,
        "time_s": trial.onset_s + 9,
    }
    url = cast.viewer.get(reverse("results:moment", args=["films", run.pk]), point).url
    assert url.startswith(reverse("results:trial", args=["films", trial.pk]))
    assert url.endswith("signal=eda#t=9.00&span=1.00-17.00")
