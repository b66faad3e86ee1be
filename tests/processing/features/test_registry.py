"""What every family in the registry must do."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from processing.cleaning.gaps import blank, with_values, within
from processing.features import KINDS
from processing.features.catalogue import choose, groups, sets
from processing.features.clean import clean
from processing.features.extract import extract
from processing.features.reference import reference_page
from processing.kinds import Kind
from processing.signals import Edits
from processing.simulation import ALL_CHANNELS, simulate_study
from processing.study import Study
from processing.windows import make_windows

ROOT = Path(__file__).parents[3]
every_kind = pytest.mark.parametrize("kind", KINDS)


def study_of(kind, change=lambda signal: signal, **choices):
    channels = [channel for channel in ALL_CHANNELS if channel.partition(":")[0] == kind]
    (visit,) = simulate_study(1, 1, channels=channels, **{"clip_s": 60} | choices).visits
    return Study((replace(visit, signals=tuple(map(change, visit.signals))),))


def assert_gaps_are_explained(table):
    assert not np.isinf(table.values).any()
    explained = sum(len(missing.features) * missing.windows for missing in table.missing)
    assert explained == np.isnan(table.values).sum()


def test_every_kind_that_a_model_can_read_has_a_family():
    assert set(KINDS) == set(Kind) - {Kind.TRIGGER}


@every_kind
def test_definitions_are_complete_and_names_are_unambiguous(kind):
    features = [feature for group in groups(kind) for feature in group.features]
    names = [feature.name for feature in features]
    assert len(set(names)) == len(names)
    assert all(f.label and f.definition.endswith(".") and f.reach_s >= 0 for f in features)
    for members in sets(kind).values():
        assert members
        assert all(choose(kind, [member]) for member in members)


@every_kind
def test_a_good_signal_gives_every_feature_and_a_slow_curve(kind):
    study = study_of(kind, clip_s=300)
    table = extract(make_windows(study, None), "all")
    assert not table.withheld
    assert not table.missing
    signals = study.visits[0].signals
    cleaned = clean(signals[0], signals)
    assert cleaned.curves
    assert cleaned.score() > 0.8
    assert 0 <= cleaned.quality.values.min() <= cleaned.quality.values.max() <= 1


@every_kind
def test_a_value_does_not_depend_on_the_other_windows_asked_for(kind):
    windows = make_windows(study_of(kind), 30, 3)
    some = np.array([7, 2, 2, 9])
    together, apart = (extract(each, "all").values for each in (windows, windows[some]))
    np.testing.assert_allclose(apart, together[some], rtol=1e-6, atol=1e-9)


@every_kind
def test_the_clock_may_start_anywhere(kind):
    study = study_of(kind)
    (visit,) = study_of(kind, lambda signal: replace(signal, start_s=-4096.0)).visits
    trials = tuple(replace(trial, onset_s=trial.onset_s - 4096) for trial in visit.trials)
    shifted = Study((replace(visit, trials=trials),))
    ours, theirs = (extract(make_windows(each, 30)).values for each in (study, shifted))
    np.testing.assert_allclose(theirs, ours, rtol=1e-3, atol=1e-6)


@every_kind
@pytest.mark.parametrize(
    "remove",
    [
        lambda signal: blank(signal, within(signal, [(80, 90)])),
        lambda signal: replace(signal, edits=Edits(artefacts=((80, 90),))),
    ],
    ids=["gap", "marked"],
)
def test_a_gap_or_a_marked_artefact_costs_only_its_own_windows(kind, remove):
    study = study_of(kind, remove)
    table = extract(make_windows(study, 10), "all")
    for has_signal in table.has_signal.values():
        assert has_signal.tolist() == [True, True, False, True, True, True]
    assert np.isnan(table.values[2]).all()
    assert_gaps_are_explained(table)
    assert clean(study.visits[0].signals[0]).score(81, 89) == 0


def spiked(signal):
    return with_values(signal, np.where(within(signal, [(70, 70.3)]), 1e7, signal.values))


def riddled(signal):
    return blank(signal, np.random.default_rng(0).random(len(signal.values)) < 0.6)


FAULTS = {
    "flat": lambda signal: with_values(signal, np.full_like(signal.values, 3)),
    "empty": lambda signal: with_values(signal, signal.values[:0]),
    "missing": lambda signal: with_values(signal, signal.values * np.nan),
    "brief": lambda signal: with_values(signal, signal.values[: round(1.2 * signal.rate_hz)]),
    "one step": lambda signal: with_values(signal, (signal.times_s > 65).astype(np.float32)),
    "infinite": lambda signal: with_values(signal, np.append(signal.values, np.inf)),
    "negative": lambda signal: with_values(signal, -signal.values),
    "no unit": lambda signal: replace(with_values(signal, signal.values * 1e-6), unit=""),
    "spiked": spiked,
    "riddled": riddled,
}


@every_kind
@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_channel_gives_values_or_reasons(kind, fault):
    table = extract(make_windows(study_of(kind, FAULTS[fault]), 10), "all")
    assert_gaps_are_explained(table)
    if fault in ("flat", "empty", "missing", "brief"):
        assert np.isnan(table.values).all()


@every_kind
@pytest.mark.parametrize("rate_hz", [0.2, 1, 4, 51.2, 2048])
def test_any_rate_gives_values_or_reasons(kind, rate_hz):
    study = study_of(kind, rate_hz=rate_hz, clip_s=30, baseline_s=10)
    assert_gaps_are_explained(extract(make_windows(study, 10), "all"))


def test_the_papers_sets_have_their_sizes():
    sizes = {
        (Kind.TEMPERATURE, "personal-kld"): 2,
        (Kind.EDA, "personal-kld"): 5,
        (Kind.EEG, "weighted-fusion"): 3,
        (Kind.EDA, "weighted-fusion"): 28,
        (Kind.RESPIRATION, "weighted-fusion"): 28,
        (Kind.EMG, "corrnet-statistics"): 18,
    }
    assert {(kind, name): len(choose(kind, [name])) for kind, name in sizes} == sizes


def test_the_reference_page_is_current():
    assert (ROOT / "docs/features.md").read_text(encoding="utf-8") == reference_page() + "\n"


def test_listing_features_loads_nothing_heavy():
    script = (
        "import sys, processing.features.settings, processing.features.catalogue as catalogue;"
        "catalogue.list_features();"
        "print({'scipy', 'pywt', 'sklearn', 'numba', 'polars', 'sleepecg'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT).strip() == b"set()"


def test_the_reference_page_names_every_feature():
    page = reference_page()
    names = {feature.name for kind in KINDS for feature in choose(kind, ["all"])}
    assert [name for name in names if f"| `{name}` |" not in page] == []
