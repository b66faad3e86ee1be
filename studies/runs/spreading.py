"""When a run takes assistants, and what they must agree on to share its work."""

import hashlib
from typing import Any

from django.conf import settings

from processing.evaluation.outline import Outline
from processing.methods.running import plan_run
from processing.study import Study
from studies.jobs.teams import assistants_available
from studies.runs.models import Run


def assistants_wanted(run: Run, data: Study) -> int:
    available = assistants_available(run.job)
    if available and plan_run(run.spec, Outline.of(data)).seconds >= settings.VALAB_SPREAD_S:
        return available
    return 0


def inputs_digest(run: Run, data: Study, versions: dict[str, Any]) -> str:
    """Of the data as it was loaded, which an edit made meanwhile cannot slip past."""
    import joblib

    visits = [
        (v.participant, v.name, v.trials, [(s.name, s.fingerprint) for s in v.signals])
        for v in data.visits
    ]
    earlier = run.source.result_id if run.source else None
    facts = (joblib.hash(visits), run.spec, earlier, versions)
    return hashlib.sha256(repr(facts).encode()).hexdigest()
