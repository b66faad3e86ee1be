import numpy as np

from processing.readers.ratings_trace import ReadRatings, Trace
from studies.visits.ratings import keep_ratings
from tests import examples
from tests.routes import EDITOR, OWNER, VIEWER

_FORM = {"GET": EDITOR, "POST": EDITOR}
ROUTES = {
    "visits:visit": {"GET": VIEWER},
    "visits:visit_figure": {"GET": VIEWER},
    "visits:new_visit": _FORM,
    "visits:edit_visit": _FORM,
    "visits:remove_visit": {"POST": EDITOR},
    "visits:original": {"GET": EDITOR},
    "visits:new_trial": _FORM,
    "visits:edit_trial": _FORM,
    "visits:remove_trial": {"POST": EDITOR},
    "visits:find_trials": _FORM,
    "visits:remove_rating": {"POST": EDITOR},
    "visits:edit_ratings": {"POST": EDITOR},
    "visits:edit_recording": _FORM,
    "visits:settings": {"GET": OWNER, "POST": OWNER},
    "visits:align": _FORM,
    "visits:remove_recording": {"POST": EDITOR},
    "visits:coverage_cell": {"GET": VIEWER},
    "visits:coverage": {"GET": VIEWER},
    "visits:scales": {"GET": VIEWER, "POST": EDITOR},
}


def kept_id(study):
    file = ReadRatings("sam.csv", "table", (Trace("liking", np.ones(1), None),))
    return keep_ratings(examples.trial(study).visit, file, file.name, "").pk


EXAMPLES = {
    "original_id": lambda study: examples.trial(study).visit.recordings.get().originals.get().pk,
    "annotation_id": lambda study: examples.trial(study).annotations.first().pk,
    "kept_id": kept_id,
}
