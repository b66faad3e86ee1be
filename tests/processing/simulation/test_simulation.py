import av
import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from processing.features.extract import extract
from processing.kinds import Kind
from processing.layouts import load_study, read_study
from processing.simulation import ALL_CHANNELS, simulate_study
from processing.simulation.demo import write_demo
from processing.study import TrialRole
from processing.windows import make_windows


def test_a_seed_fixes_the_study_whichever_channels_are_asked_for():
    def skin(channels, seed):
        return simulate_study(2, 2, 20, channels, seed=seed).visits[1].signals[-1].values

    np.testing.assert_array_equal(skin(["eda"], 1), skin(["ecg", "eda"], 1))
    assert not np.array_equal(skin(["eda"], 1), skin(["eda"], 2))


def test_everyone_rests_then_sees_each_clip_in_their_own_order():
    study = simulate_study(4, 6, 10, ALL_CHANNELS)
    orders = {
        tuple(t.stimulus for t in v.trials if t.role is TrialRole.STIMULUS) for v in study.visits
    }
    assert len(orders) == 4
    assert len({frozenset(order) for order in orders}) == 1
    assert all(visit.trials[0].role is TrialRole.BASELINE for visit in study.visits)
    assert {signal.kind for signal in study.visits[0].signals} == set(Kind)


def error_ratios(noise_only):
    """A model's error on unseen people, over that of the mean and of other people's ratings."""
    study = simulate_study(8, 6, channels=["eda", "pupil", "emg:trap"], noise_only=noise_only)
    windows = make_windows(study, 5)
    arousal = np.concatenate(
        [trial.ratings[1].values.reshape(12, -1).mean(axis=1) for _, trial in windows.trials]
    )
    features = extract(windows, ["phasic_mean", "pupil_mean", "envelope_mean"], normalise="person")
    moments = np.char.add(windows.stimulus, windows.clip_time_s.astype(str))
    errors = [
        np.std(
            arousal
            - cross_val_predict(
                Ridge(0.01), inputs, arousal, groups=windows.participant, cv=LeaveOneGroupOut()
            )
        )
        for inputs in (features.values, moments[:, None] == np.unique(moments))
    ]
    return errors[0] / arousal.std(), errors[0] / errors[1]


def test_bodies_tell_more_than_the_clip_and_the_moment_do():
    to_constant, to_clip_time = error_ratios(noise_only=False)
    assert to_constant < 0.6
    assert to_clip_time < 1


def test_drifting_noise_tells_nothing():
    assert error_ratios(noise_only=True)[0] > 0.97


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, write_demo(folder, participants=2, clips=3, clip_s=8)


def test_the_demo_is_read_back_as_it_was_simulated(demo, tmp_path):
    folder, simulation = demo
    plan = read_study(folder, tmp_path)
    assert plan.simulated
    assert sum(stimulus.media is not None for stimulus in plan.stimuli) == 3
    for read, made in zip(load_study(folder).visits, simulation.study.visits, strict=True):
        assert sorted((s.kind, s.unit, s.rate_hz) for s in read.signals) == sorted(
            (s.kind, s.unit, s.rate_hz) for s in made.signals
        )
        skin = [s.values for s in (*read.signals, *made.signals) if s.kind is Kind.EDA]
        np.testing.assert_allclose(*skin, atol=0.001)
        assert [(t.stimulus, t.onset_s, t.role, len(t.ratings)) for t in read.trials] == [
            (t.stimulus, t.onset_s, t.role, len(t.ratings)) for t in made.trials
        ]


def test_each_video_shows_its_event_when_it_was_planted(demo):
    folder, simulation = demo
    for clip in simulation.clips:
        with av.open(folder / "videos" / f"{clip.code}.mp4") as video:
            assert video.streams.video[0].codec.name == "h264"
            assert video.duration / av.time_base == pytest.approx(clip.duration_s, abs=0.1)
            frames = {f.time: f.to_ndarray(format="gray")[:120] for f in video.decode(video=0)}
        times_s, skies = np.array(list(frames)), np.array(list(frames.values()), np.int16)
        bright = (skies - skies[0] > 110).sum(axis=(1, 2)) > 25
        assert times_s[bright][0] == pytest.approx(clip.events_s[0], abs=0.2)
