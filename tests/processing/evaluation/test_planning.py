import re
from dataclasses import replace

import pytest

from processing.errors import InputError
from processing.evaluation.outline import Outline
from processing.evaluation.planning import protocol_offers, target_offers
from processing.evaluation.settings import RunSpec
from processing.kinds import Kind
from processing.methods import describe, method_names
from processing.methods.running import method_offers, plan_run
from processing.study import Study
from processing.windows import make_windows
from tests.processing.evaluation.studies import grid

OUTLINE = Outline.of(grid())


def allowed(offers):
    return [offer.name for offer in offers if not offer.obstacle]


def test_the_form_offers_what_the_data_allows():
    features = describe("features")
    targets = allowed(target_offers(features, OUTLINE))
    assert targets == ["valence", "valence-2", "valence-3", "condition"]
    assert allowed(protocol_offers(features, Outline.of(grid(1)), "valence")) == ["personal"]
    two_clips = Outline.of(grid(clips=2))
    assert allowed(protocol_offers(features, two_clips, "condition")) == [
        "unseen-people",
        "personal",
    ]
    assert "ecg-vs-ppg" not in allowed(method_offers(OUTLINE))
    assert not allowed(method_offers(Outline.of(Study(()))))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (RunSpec("magic"), "no method “magic”"),
        (RunSpec("features", "arousal-2"), "no arousal ratings. Choose a target from: valence"),
        (RunSpec("features", protocol="loo"), "no protocol “loo”"),
        (RunSpec("features", protocol="as-published"), "has no paper"),
        (RunSpec("features", settings={"stimuli": "clip0, clip9"}), "no stimulus “clip9”"),
        (RunSpec("features", settings={"channels": "eda"}), "Choose from: temperature"),
        (RunSpec("features", settings={"window_s": "21"}), "the longest lasts 20 s"),
        (RunSpec("features", settings={"window_s": "0"}), "window_s"),
        (RunSpec("features", settings={"groups": "1"}), "nobody to train on"),
        (RunSpec("features", settings={"participants": "p0"}), "needs two participants"),
        (RunSpec("features", settings={"model": "naive-bayes"}), "classes only"),
        (RunSpec("features", "condition", settings={"conditions": "calm"}), "two different"),
    ],
)
def test_a_run_that_cannot_work_is_refused_before_it_starts(spec, message):
    with pytest.raises(InputError, match=message):
        plan_run(spec, OUTLINE)


@pytest.mark.parametrize("study", [grid(1), grid(clips=1), grid(clips=2)])
def test_obstacles_on_the_form_use_no_internal_keys(study):
    outline = Outline.of(study)
    offers = method_offers(outline)
    for description in map(describe, method_names()):
        offers += target_offers(description, outline)
        offers += protocol_offers(description, outline, "condition")
    obstacles = " ".join(offer.obstacle for offer in offers if offer.obstacle)
    assert "has no paper" in obstacles
    assert not re.findall(r"\w+_\w+|unseen-people|as-published|\w+-[23]", obstacles)


def test_names_may_be_typed_in_any_case():
    chosen = {"stimuli": "CLIP0,clip1", "channels": "Temperature"}
    plan = plan_run(RunSpec("features", "Valence-2", "Personal", chosen), OUTLINE)
    assert plan.spec.settings["channels"] == ["temperature"]
    assert (plan.spec.target, plan.spec.protocol) == ("valence-2", "personal")
    assert plan.settings.stimuli == ("clip0", "clip1")


@pytest.mark.parametrize(("window_s", "step_s"), [(2, None), (0.3, 0.1), (20, 7), (None, None)])
def test_the_plan_counts_the_windows_that_the_run_makes(window_s, step_s):
    plan = plan_run(RunSpec("features", settings={"window_s": window_s, "step_s": step_s}), OUTLINE)
    assert plan.window_count == len(make_windows(grid(), window_s, step_s))


def test_the_svm_holds_out_five_groups_unless_told_otherwise():
    settings = ({}, {"model": "svm"}, {"model": "svm", "groups": 0})
    assert [plan_run(RunSpec("features", settings=s), OUTLINE).groups for s in settings] == [
        0,
        5,
        0,
    ]


@pytest.mark.parametrize(
    ("method", "settings", "read"),
    [
        ("dynamic-field", {}, ["eda"]),
        ("dynamic-field", {"respiration": True}, ["eda", "respiration"]),
        ("personal-kld", {}, ["ecg:i", "eda"]),
        ("ecg-vs-ppg", {}, ["ecg:i", "ppg"]),
    ],
)
def test_a_plan_holds_only_the_channels_that_the_method_reads(method, settings, read):
    keys = ("ecg:i", "ecg:ii", "eda", "ppg", "respiration")
    outline = replace(OUTLINE, channels={key: Kind(key.partition(":")[0]) for key in keys})
    assert list(plan_run(RunSpec(method, settings=settings), outline).outline.channels) == read
