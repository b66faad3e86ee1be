"""Running a method by its name: the library's front door."""

from functools import partial

from processing.evaluation.engine import evaluate
from processing.evaluation.outline import Outline
from processing.evaluation.planning import Offer, Plan, make_plan, method_offer
from processing.evaluation.result import Result
from processing.evaluation.saved_models import Applied, predict_study, read_card
from processing.evaluation.settings import RunSpec
from processing.methods import describe, method_names
from processing.study import Study
from processing.workspace import Workspace


def method_offers(outline: Outline) -> list[Offer]:
    return [method_offer(describe(name), outline) for name in method_names()]


def plan_run(spec: RunSpec, outline: Outline) -> Plan:
    return make_plan(describe(spec.method), spec, outline)


def run(
    study: Study,
    spec: RunSpec,
    workspace: Workspace | None = None,
    earlier: Result | None = None,
) -> Result:
    """`earlier` is a classifier's run, for a method that takes one."""
    plan = plan_run(spec, Outline.of(study))
    classes = earlier.classes_at if earlier else None
    return evaluate(study, plan, workspace or Workspace(), classes)


def apply_model(
    file: bytes, study: Study, workspace: Workspace | None = None, earlier: bytes | None = None
) -> Applied:
    """`file` is a result's `model`, and `earlier` that of any classifier which fed it."""
    workspace, classes = workspace or Workspace(), None
    if earlier:
        first = apply_model(earlier, study, workspace.part(0, 0.5))
        classes = partial(first.predictions.classes_at, first.card.classes)
        workspace = workspace.part(0.5, 1)
    return predict_study(describe(read_card(file).method), file, study, workspace, classes)
