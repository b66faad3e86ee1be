import re
from dataclasses import replace

import pytest

from processing.cleaning import filters
from processing.features.clean import clean
from processing.features.cleaning_text import CLEANING, cleaning_sentence, cleaning_words
from processing.kinds import Kind
from processing.methods.instances import INSTANCE_FILTERS
from processing.methods.instances.cutting import Stream, _filtered
from processing.simulation import simulate_study
from studies.catalog.models import Trial
from studies.recordings.models import Channel
from studies.runs.models import Run
from studies.sharing.disclosure import DisclosedRun, Disclosure
from studies.sharing.report.methods_text import methods_text
from tests import examples


def written(run, stale=False, **disclosure):
    shown = DisclosedRun(run, Disclosure(**disclosure))
    return " ".join(methods_text(shown, stale).paragraphs.values())


def stated_hz(text):
    bands = re.findall(r"([\d.]+)(?: (?:to|and) ([\d.]+))? Hz", text)
    return {float(edge) for band in bands for edge in band if edge}


def test_stated_cut_offs_are_those_of_the_filters_that_run(monkeypatch):
    designed, design = set(), filters._design

    def watched(order, edges, *others):
        designed.update(float(f"{edge:.3g}") for edge in edges)
        return design(order, edges, *others)

    monkeypatch.setattr(filters, "_design", watched)
    assert set(Kind) - set(CLEANING) == {Kind.TRIGGER, Kind.OTHER}
    signals = simulate_study(1, 1, 30, list(CLEANING)).visits[0].signals
    for kind in CLEANING:
        signal = next(signal for signal in signals if signal.kind is kind)
        designed.clear()
        clean(signal, signals)
        assert stated_hz(cleaning_words(signal)) <= designed, kind
        designed.clear()
        _filtered(signal, Stream(kind), by_trial=True)
        assert stated_hz(INSTANCE_FILTERS.get(kind, "")) == designed, kind


def test_it_tells_what_each_recording_got():
    raw, ecg = simulate_study(1, 1, 10, ["emg", "ecg"], 500).visits[0].signals
    envelope = replace(raw, rate_hz=50)
    assert "high-passed at 20 Hz" in cleaning_words(raw)
    assert "high-passed" not in cleaning_sentence("EMG", [envelope])
    assert "In 2 of them it was recorded as an envelope" in cleaning_sentence(
        "EMG", [raw, envelope, envelope]
    )
    assert "was high-passed at 0.5 Hz" in cleaning_words(replace(ecg, rate_hz=64))


def test_text_follows_the_run(cast):
    study = examples.populate(cast.study, participants=5)
    study.participants.filter(pk=study.participants.last().pk).update(excluded_reason="Asleep")
    Trial.objects.filter(pk=examples.trial(study).pk).update(excluded_reason="Fire alarm")
    settings = {"window_s": 4, "step_s": 1, "lag_s": 1.5, "groups": 2, "seed": 7}
    run = examples.finished_run(study, "valence-2", balance="undersample", **settings)
    text = written(run)
    for phrase in (
        "read 4 participants, and scored 4",
        "Excluded beforehand: 1 participant and 1 trial.",
        "was low-passed at 1 Hz",
        "windows of 4 s, one every 1 s",
        f"{run.summary.windows} windows were scored",
        "rated from 1 to 9, in the classes “low” and “middle or high” (cut at 5)",
        "a lag of 1.5 s",
        "undersampled",
        "for penalised logistic regression.",
        "The features of Skin conductance were: Mean; SD;",
        "in 2 random groups",
        "each moment of each clip",
        "seed 7",
        f"NumPy {run.versions['numpy']}",
    ):
        assert phrase in text
    assert re.findall(".{20}(?:Asleep| ECG|forest|simulated|today's)", text) == []
    assert "(trial): Fire alarm." in written(run, individuals=True)
    assert "deconvol" not in text  # no feature that it read needs that


def test_text_tells_what_was_done_then_and_never_what_would_be_done_now(cast, monkeypatch):
    run = examples.finished_run(cast.study, features=["phasic_mean"], channels=["eda"])
    then = written(run)
    assert "No participant, trial or channel was excluded" in then
    assert "low-passed at 1 Hz. Filters were zero-phase" in then
    assert "deconvolved" in then
    monkeypatch.setitem(CLEANING, Kind.EDA, CLEANING[Kind.ECG])
    Channel.objects.update(rate_hz=77)
    Trial.objects.filter(pk=examples.trial(cast.study).pk).update(excluded_reason="Fire alarm")
    assert written(run, stale=True, individuals=True) == written(run, individuals=True) == then

    unrecorded = run.summary.model_dump_json(exclude={"on_exclusions", "on_signals"})
    Run.objects.update(summary_data=unrecorded)
    released = written(Run.objects.get(), stale=True)
    assert re.findall("passed|deconvol| Hz|Excluded", released) == []
    assert "The run read Skin conductance. It is from an earlier version" in released


@pytest.mark.parametrize(
    ("protocol", "phrase"),
    [("personal", "their own models"), ("unseen-people-and-clips", "Not scored: “Clip” and")],
)
def test_text_follows_the_protocol(cast, protocol, phrase):
    assert phrase in written(examples.finished_run(cast.study, protocol=protocol))
