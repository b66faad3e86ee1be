import numpy as np
from django.urls import reverse

from processing.study import Rating
from studies.recordings.models import Channel
from studies.recordings.saving import save_ratings
from tests import examples


def traces(cast, trial, **query):
    figure = cast.viewer.get(reverse("review:trial_lanes", args=["films", trial.pk]), query).json()
    return {trace["name"]: trace for trace in reversed(figure["data"]) if "name" in trace}


def test_predictions_follow_a_participant_whose_code_changed(cast):
    run, trial = examples.finished_run(cast.study), examples.trial(cast.study)
    participant = trial.visit.participant
    stored = run.loaded.predictions.for_trial(participant.code, trial.visit.name, trial.onset_s)
    participant.code = "renamed"
    participant.save()
    np.testing.assert_allclose(traces(cast, trial)["Predicted"]["y"], stored.model, rtol=1e-5)
    assert "Predicted" not in traces(cast, trial, run="none")


def test_ratings_that_stop_early_are_shown_as_missing(cast):
    trial = examples.trial(cast.study)
    save_ratings([(trial, Rating("valence", np.full(50, 7.0), np.arange(50) / 10))])
    rated = traces(cast, trial)["Rated"]
    shown = [time_s for time_s, value in zip(rated["x"], rated["y"], strict=True) if value == 7]
    assert (shown[0], round(shown[-1])) == (0, 6)
    assert rated["y"][-1] is None


def test_zooming_in_gives_the_samples_on_the_trials_clock(cast):
    trial = examples.trial(cast.study)
    channel = Channel.objects.get(recording__visit=trial.visit)
    channel.recording.offset_s = 3
    channel.recording.save()
    drawn = traces(cast, trial, **{"from": 5, "to": 6})[channel.name]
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
    url = cast.viewer.get(reverse("review:moment", args=["films", run.pk]), point).url
    assert url.startswith(reverse("review:trial", args=["films", trial.pk]))
    assert url.endswith("signal=eda#t=9.00&span=1.00-17.00")
