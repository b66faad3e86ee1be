"""Feature selection as a job of its own."""

from dataclasses import replace

from processing.evaluation.comparison import compare
from processing.evaluation.settings import RunSpec
from processing.findings import Section
from processing.methods.running import run
from processing.study import Study
from processing.workspace import Workspace

SELECTION_DEFAULTS = {"selection": "kld", "features": ("standard",), "window_s": 10.0}


def select_features(
    study: Study, spec: RunSpec, workspace: Workspace | None = None
) -> list[Section]:
    """How often each feature is chosen inside the folds, and what choosing costs or gains.

    `spec` is one for the `features` method, with `SELECTION_DEFAULTS` for what it leaves out.
    """
    workspace = workspace or Workspace()
    settings = {**SELECTION_DEFAULTS, **spec.settings, "keep_model": False}
    if settings["selection"] == "none":
        settings["selection"] = SELECTION_DEFAULTS["selection"]
    spec = replace(spec, method="features", settings=settings)
    chosen = run(study, spec, workspace.part(0, 0.7))
    unselected = replace(spec, settings={**settings, "selection": "none", "more_targets": ()})
    every = run(study, unselected, workspace.part(0.7, 1))
    return [*chosen.sections, *compare({"All features": every, "Chosen features": chosen})]
