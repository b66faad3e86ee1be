from dataclasses import replace

import numpy as np
import pytest

from benchmarks.designs import NULL, REAL
from processing.errors import InputError
from processing.evaluation.arms import prepare_tasks
from processing.evaluation.outline import Outline
from processing.evaluation.settings import RunSpec
from processing.kinds import Kind
from processing.methods.corrnet.encoders import encoder_pools
from processing.methods.corrnet.figures import CLIP_READ, INSTANCE_MS
from processing.methods.running import apply_model, plan_run, run
from processing.signals import Signal
from processing.study import Rating, Scale, Study, Trial, Visit
from processing.workspace import Cache, Progress, Workspace
from tests.processing.methods.findings import block
from tests.processing.methods.quick import corrnet, deep
from tests.processing.methods.registry import with_trials

RAW = corrnet.QUICK | {"autoencoder": False}


def planted(people=6, clips="abcd", seconds=60, seed=0, shared=True):
    """Both channels slope up in high-valence windows and down in low ones, under private noise."""
    random, visits = np.random.default_rng(seed), []
    for person in range(people):
        high = random.choice([-1, 1], len(clips) * seconds // 2)
        source = np.outer(high, np.linspace(-1, 1, 8)).ravel() * shared
        signals = tuple(
            Signal(kind, kind, "", 4.0, source + random.normal(0, 0.4, len(source)))
            for kind in (Kind.ECG, Kind.RESPIRATION)
        )
        ratings = np.repeat(5.0 + 2 * high, 2).reshape(len(clips), seconds)
        trials = tuple(
            Trial(
                clip,
                number * seconds,
                seconds,
                ratings=tuple(
                    Rating(name, values, np.arange(float(seconds)), Scale(1, 9))
                    for name, values in (("valence", trace), ("arousal", trace[::-1]))
                ),
            )
            for number, (clip, trace) in enumerate(zip(clips, ratings, strict=True))
        )
        visits.append(Visit(f"P{person}", "1", signals, trials))
    return Study(tuple(visits))


def corrnet_run(study, target="valence-2", protocol="", workspace=None, **settings):
    return run(study, RunSpec("corrnet", target, protocol, corrnet.QUICK | settings), workspace)


def accuracy(result):
    return result.summary.scores["model"]["accuracy"]


@pytest.mark.parametrize("autoencoder", [True, False])
@pytest.mark.parametrize("correlation", ["per-stimulus", "pooled", "none"])
def test_planted_structure_is_recovered_in_unseen_people(autoencoder, correlation):
    result = corrnet_run(planted(), autoencoder=autoencoder, correlation=correlation)

    assert accuracy(result) > 0.8
    assert result.summary.told == ("clip" if correlation == "per-stimulus" else "nothing")
    assert result.summary.figures[INSTANCE_MS] > 0
    np.testing.assert_allclose(result.predictions.probabilities.sum(axis=1), 1)


def test_noise_scores_chance_yet_cca_for_each_clip_stamps_the_clip():
    study = planted(shared=False)

    own, pooled = (corrnet_run(study, correlation=how) for how in ("per-stimulus", "pooled"))

    assert accuracy(own) == pytest.approx(0.5, abs=0.06)
    assert own.summary.figures[CLIP_READ] > 0.8
    assert pooled.summary.figures[CLIP_READ] < 0.4


@pytest.mark.parametrize("protocol", ["unseen-people", "unseen-people-and-clips", "personal"])
def test_no_autoencoder_sees_whom_or_what_it_is_tested_on(protocol):
    study = planted(people=11, seconds=10)
    plan = plan_run(RunSpec("corrnet", "valence-2", protocol, corrnet.QUICK), Outline.of(study))
    method = plan.description.load()(plan.settings, plan.protocol, plan.outline.channels)
    prepared, (task,) = prepare_tasks(study, plan, method)
    folds = [task.fold(split) for split in task.splits()]

    pools = encoder_pools(prepared.data, folds, plan.protocol, plan.settings)

    crossed = protocol == "unseen-people-and-clips"
    assert len(pools) == (20 if crossed else 5)
    assert sorted(place for _, places in pools for place in places) == list(range(len(folds)))
    for rows, places in pools:
        seen = task.windows[rows]
        tested = task.windows[np.concatenate([folds[place].test for place in places])]
        assert set(seen.participant).isdisjoint(tested.participant)
        assert set(seen.stimulus).isdisjoint(tested.stimulus) == crossed


def test_unseen_clips_go_through_the_pooled_cca_and_the_run_says_so():
    settings = RAW | {"protocol": "unseen-people-and-clips", "normalise": "trial"}
    own, pooled = (
        corrnet_run(planted(), correlation=how, **settings) for how in ("per-stimulus", "auto")
    )

    np.testing.assert_allclose(own.predictions.probabilities, pooled.predictions.probabilities)
    assert any("720 of 720 test windows came from clips" in note for note in own.summary.notes)
    assert CLIP_READ not in own.summary.figures


def test_further_targets_and_threads_change_nothing():
    study = planted()

    together = corrnet_run(
        study, "quadrant", more_targets="valence", workspace=Workspace(threads=2)
    )

    alone = corrnet_run(study, "valence")
    np.testing.assert_allclose(together.others[0].predictions.model, alone.predictions.model)
    assert alone.summary.scores["model"]["r"] > 0.7


def test_a_second_run_reuses_the_autoencoders(tmp_path):
    class Epochs(Progress):
        points = 0

        def point(self, curve, value):
            self.points += 1

    first, second = Epochs(), Epochs()
    results = [
        corrnet_run(planted(), workspace=Workspace(Cache(tmp_path), progress))
        for progress in (first, second)
    ]

    assert (first.points, second.points) == (5 * 2 * 2 * 2, 0)
    np.testing.assert_array_equal(*(result.predictions.probabilities for result in results))


@pytest.mark.parametrize(
    ("split", "twin"), [("subject-independent", "unseen-people"), ("subject-dependent", "personal")]
)
def test_each_published_split_has_its_strict_twin(split, twin):
    result = corrnet_run(planted(people=3), protocol="as-published", published_split=split)

    assert result.twin.summary.protocol == twin
    assert result.summary.windows == result.twin.summary.windows == 360
    assert min(accuracy(result), accuracy(result.twin)) > 0.7


def test_one_person_is_enough_for_the_personal_protocol():
    assert accuracy(corrnet_run(planted(people=1), protocol="personal")) > 0.7


def test_a_saved_model_applies_to_new_people_on_known_and_new_clips():
    model = corrnet_run(planted(), keep_model=True).model
    newcomers = planted(people=2, clips="bz", seed=1)

    predictions = apply_model(model, newcomers).predictions

    truth = [t.ratings[0].values[::2] > 5 for visit in newcomers.visits for t in visit.trials]
    right = predictions.model == np.concatenate(truth)
    assert min(right[predictions.stimulus == clip].mean() for clip in "bz") > 0.75


def test_too_few_instances_are_explained():
    with pytest.raises(InputError, match="Only 10 instances are left to train on"):
        corrnet_run(planted(people=2, clips="a", seconds=20))


@pytest.mark.parametrize("autoencoder", [True, False])
def test_flat_duplicated_and_broken_channels_give_sound_scores(autoencoder):
    def spoil(visit, flat):
        ecg = visit.signals[0]
        ecg.values[100:130] = np.nan
        twin = replace(ecg, name="eda", kind=Kind.EDA, values=ecg.values * (not flat))
        return replace(visit, signals=(ecg, twin))

    study = Study(tuple(spoil(visit, i == 0) for i, visit in enumerate(planted().visits)))

    result = corrnet_run(study, components=50, autoencoder=autoencoder)

    assert np.isfinite(result.predictions.probabilities).all()
    assert accuracy(result) > 0.75
    assert any("Skin conductance is flat" in note for note in result.summary.notes)


@pytest.mark.parametrize(
    ("network", "target", "metric"),
    [
        ("cnn-2", "valence", "r"),
        ("cnn-4", "valence-2", "accuracy"),
        ("lstm", "valence-3", "accuracy"),
        ("bilstm", "valence-2", "accuracy"),
    ],
)
def test_each_deep_rival_learns_what_is_planted(network, target, metric):
    settings = {"network": network, "width": 16, "max_epochs": 20, "max_training_windows": 256}
    spec = RunSpec("deep", target, settings=deep.QUICK | settings | {"groups": 2, "batch_size": 16})

    assert run(planted(), spec).summary.scores["model"][metric] > 0.85


def test_noise_is_fitted_in_training_but_not_in_the_test():
    result = corrnet_run(planted(people=3, shared=False), autoencoder=False)

    training = result.summary.figures["Training accuracy, valence, two classes"]
    assert training > accuracy(result) + 0.08
    assert block(result, "Training against test").rows[0][2:4] == [training, accuracy(result)]


@pytest.mark.parametrize("shared", [True, False])
def test_probabilities_are_as_sure_as_they_are_right(shared):
    predictions = corrnet_run(planted(people=4, shared=shared), autoencoder=False).predictions

    sure = predictions.probabilities.max(axis=1).mean()
    right = np.mean(predictions.model == predictions.truth) if shared else 0.5
    assert sure == pytest.approx(right, abs=0.04)
    assert (predictions.probabilities.argmax(axis=1) == predictions.model).all()


@pytest.mark.parametrize(
    ("design", "protocol", "chosen", "conclusion"),
    [
        (REAL["Random order"], "", ("pooled", "person"), "body"),
        (NULL["Random order, random walk"], "", ("pooled", "person"), "none"),
        (NULL["Random order, random walk"], "as-published", ("per-stimulus", "trial"), "design"),
        (REAL["Two groups"], "", ("pooled", "none"), "body"),
        (NULL["Two groups, no difference"], "", ("pooled", "none"), "none"),
    ],
)
def test_the_papers_choices_give_way_where_they_would_tell_or_erase_the_label(
    design, protocol, chosen, conclusion
):
    summary = corrnet_run(design.study(0), "condition", protocol, groups=3, **RAW).summary

    assert (summary.settings["correlation"], summary.settings["normalise"]) == chosen
    assert summary.conclusion == conclusion


@pytest.mark.parametrize(
    ("method", "target", "settings"),
    [
        ("corrnet", "condition", corrnet.QUICK),
        ("deep", "condition", deep.QUICK | {"batch_size": 4, "max_epochs": 10}),
        ("dynamic-field", "arousal", {}),
    ],
)
def test_a_saved_model_sees_a_groups_level_in_one_new_person(method, target, settings):
    def levels(seed):
        """The second group's signal is higher throughout, and no more lively."""
        visits = replace(NULL["Two groups, no difference"], people=6).study(seed).visits
        for visit in visits[1::2]:
            visit.signals[0].values[:] += 10
        return visits

    spec = RunSpec(method, target, settings=settings | {"groups": 2, "keep_model": True})
    model = run(Study(levels(0)), spec).model

    low, high = (apply_model(model, Study((v,))).predictions.model.mean() for v in levels(1)[:2])
    assert (low - high > 0.9) if target == "condition" else (high - low > 2)  # "negative" is 0
    other_unit = replace(levels(1)[0], signals=(replace(levels(1)[0].signals[0], unit="V"),))
    with pytest.raises(InputError, match="reads eda in µS"):
        apply_model(model, Study((other_unit,)))


@pytest.mark.parametrize(
    ("change", "is_known"),
    [
        ({"media": "", "duration_s": 60.5}, True),
        ({"duration_s": 30}, True),
        ({"media": "another"}, False),
        ({"media": "", "duration_s": 30}, False),
    ],
)
def test_a_reused_clip_code_is_a_new_clip_to_a_saved_model(change, is_known):
    def shown(study, **facts):
        return with_trials(study, lambda _, trial: replace(trial, **facts))

    trained = shown(planted(people=3, clips="ab"), media="film")
    model = corrnet_run(trained, keep_model=True, **RAW).model
    newcomer = shown(planted(people=1, clips="a", seed=1), **{"media": "film", **change})

    reused, new = (apply_model(model, shown(newcomer, stimulus=code)) for code in "az")

    same = np.array_equal(reused.predictions.probabilities, new.predictions.probabilities)
    assert same == any("not told the clip in a" in note for note in reused.notes) != is_known
