"""The CorrNet experiment on case-eda.zip, through the engine, and the same on drifting noise."""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import real_study
from processing.cleaning.gaps import with_values
from processing.evaluation.outline import Outline
from processing.evaluation.result import Result
from processing.evaluation.settings import RunSpec
from processing.findings import Table
from processing.methods.corrnet.experiment import ExperimentPart, plan_experiment
from processing.methods.corrnet.experiment_findings import experiment_findings
from processing.methods.corrnet.figures import CLIP_READ, INSTANCE_MS
from processing.methods.running import run
from processing.study import Study
from processing.workspace import Cache, Workspace

PARTS = [*(part.name.lower() for part in ExperimentPart), "controls"]
TWO_CLASSES = {"more_targets": ["arousal-2"]}


def drifting_noise(study: Study) -> Study:
    """The same trials and ratings, with a random walk in place of every signal."""
    random = np.random.default_rng(0)
    visits = (
        replace(
            visit,
            signals=tuple(
                with_values(signal, random.normal(size=len(signal.values)).cumsum())
                for signal in visit.signals
            ),
        )
        for visit in study.visits
    )
    return Study(tuple(visits))


def timed_run(name: str, study: Study, spec: RunSpec, folder: Path) -> Result:
    path = folder / f"{name.replace(':', '')}.npz"
    if not path.exists():
        began = time.process_time()
        run(study, spec, Workspace(Cache(folder / "cache"))).save(path)
        print(f"{name}: {time.process_time() - began:.0f} s of CPU", file=sys.stderr)
    return Result.load(path)


def print_table(title: str, columns: list[str], rows: list[list[object]]) -> None:
    print(f"\n### {title}\n")
    for row in (columns, ["---"] * len(columns), *rows):
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell or "") for cell in row)
        print(f"| {' | '.join(cells)} |")


def print_controls(study: Study, folder: Path) -> None:
    noise, rows = drifting_noise(study), []
    for name, data, settings in (
        ("Skin conductance", study, {}),
        ("Drifting noise", noise, {}),
        ("Skin conductance, uncentred", study, {"centre": False}),
        ("Drifting noise, uncentred", noise, {"centre": False}),
    ):
        spec = RunSpec("corrnet", "valence-2", settings=TWO_CLASSES | settings)
        summary = timed_run(name, data, spec, folder).summary
        scores = (f"{s.scores['model']['accuracy']:.1%}" for s in (summary, *summary.others))
        figures = summary.figures
        rows.append([name, *scores, f"{figures[CLIP_READ]:.0%}", figures[INSTANCE_MS]])
    print_table("Controls", ["Signal", "Valence", "Arousal", CLIP_READ, INSTANCE_MS], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--keep", type=Path, help="a folder in which finished runs are kept")
    arguments = parser.parse_args()
    study = real_study("case-eda")
    with tempfile.TemporaryDirectory() as scratch:
        folder, results = arguments.keep or Path(scratch), {}
        folder.mkdir(exist_ok=True)
        for step in plan_experiment(Outline.of(study)).steps:
            if step.part.name.lower() in arguments.parts:
                spec = step.spec
                if step.part is ExperimentPart.RIVALS:
                    spec = replace(spec, settings={**spec.settings, **TWO_CLASSES})
                results[step.name] = timed_run(step.name, study, spec, folder)
        for section in experiment_findings(results):
            for table in section.blocks:
                if isinstance(table, Table):
                    columns = [column.label for column in table.columns]
                    print_table(f"{section.title}: {table.title}", columns, table.rows)
        if "controls" in arguments.parts:
            print_controls(study, folder)


if __name__ == "__main__":
    main()
