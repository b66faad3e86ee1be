import json
import subprocess
import sys
from dataclasses import asdict, replace

import pytest

from processing.errors import InputError
from processing.evaluation.outline import Outline
from processing.findings import Chart, Heatmap
from processing.methods.corrnet.experiment import ExperimentPart, all_steps, plan_experiment
from processing.methods.corrnet.experiment_findings import experiment_findings
from processing.methods.running import run
from processing.simulation import simulate_study


@pytest.fixture(scope="module")
def study():
    return simulate_study(participants=3, clips=4, clip_s=30, channels=("eda", "respiration"))


@pytest.fixture(scope="module")
def results(study):
    """Every step but the networks, which are tested on their own."""
    small = {"autoencoder": False, "components": 3, "personal_folds": 2}
    found = {}
    for step in plan_experiment(Outline.of(study)).steps:
        spec = step.spec
        if spec.method == "corrnet" and step.row not in (0.25, 4, 8, 50, 100):
            spec = replace(spec, settings={"rate_hz": 8, **spec.settings, **small})
        elif step.row not in ("kNN", "Naive Bayes"):
            continue
        found[step.name] = run(study, spec)
    return found


def test_a_full_study_allows_every_step(study):
    experiment = plan_experiment(Outline.of(study), {"seed": 3})

    assert len({step.name for step in experiment.steps}) == len(all_steps()) == 2 + 5 + 9 + 6 + 6
    for step in experiment.steps:
        assert json.loads(json.dumps(asdict(step.spec)))["settings"]["seed"] == 3


def test_a_lesser_study_gets_what_it_allows_and_the_reasons(study):
    outline = Outline.of(study)
    brief = tuple(replace(trial, duration_s=6) for trial in outline.trials)
    arousal = {"arousal": outline.dimensions["arousal"]}

    experiment = plan_experiment(Outline(outline.channels, arousal, brief))

    assert list(experiment.left_out) == ["Instance length (s): 8"]
    assert {step.spec.target for step in experiment.steps} == {"arousal-2"}
    with pytest.raises(InputError, match="needs valence or arousal ratings"):
        plan_experiment(Outline(outline.channels, {"valence": None}, brief))


def test_findings_are_laid_out_as_in_the_paper(results):
    sections = {section.title: section.blocks for section in experiment_findings(results)}

    strict = results["Results: Subject-independent"].twin.summary.scores
    task, ours, _, paper, _, clip, *_ = sections[ExperimentPart.RESULTS][0].rows[0]
    assert (task, paper) == ("Valence, two classes", "76.4% (0.76)")
    assert ours.startswith(f"{strict['model']['accuracy']:.1%}")
    assert clip.startswith(f"{strict['clip']['accuracy']:.1%}")
    assert [row[2] for row in sections[ExperimentPart.ABLATION][0].rows[:4]] == [
        *("52.7% (0.50)", "53.8% (0.46)", "69.8% (0.68)", "76.4% (0.76)")
    ]
    assert [row[0] for row in sections[ExperimentPart.RIVALS][0].rows[:3]] == [
        "CorrNet",
        "kNN",
        "Naive Bayes",
    ]
    name, training, test, gap, printed = sections[ExperimentPart.RIVALS][1].rows[0]
    assert (name, gap, printed) == ("CorrNet", pytest.approx(training - test), 0.0101)
    assert sum(isinstance(b, Heatmap) for b in sections["Class balance and confusion"]) == 10
    assert sections[ExperimentPart.LENGTH][0].series[0].x == [0.5, 1, 2]
    charts = [block.title for block in sections[ExperimentPart.RATE] if isinstance(block, Chart)]
    assert charts.count("Time per instance (ms)") == 1


def test_findings_can_be_drawn_from_any_one_finished_run(results):
    assert experiment_findings({}) == []
    for name, result in results.items():
        assert experiment_findings({name: result})[0].title == name.partition(":")[0]


def test_planning_loads_no_heavy_library():
    code = (
        "import sys, processing.methods.corrnet.experiment_findings;"
        "print({'scipy', 'sklearn', 'tensorflow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
