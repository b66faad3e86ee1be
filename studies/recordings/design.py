"""What goes with a study's conditions, from its trials alone."""

from processing.confounds import Confound, find_confounds
from processing.schedule import Slot
from processing.study import TrialRole
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.recordings.loading import included


@until_changed
def condition_confounds(study: Study) -> list[Confound]:
    shown = included(study).trials.filter(role=TrialRole.STIMULUS)
    slot = ("visit__participant__code", "visit__name", "onset_s", "duration_s", "resumed_s")
    rows = list(shown.values_list(*slot, "visit__started_at", "condition"))
    return find_confounds([Slot(*row[:-1]) for row in rows], [row[-1] for row in rows])
