import numpy as np

from processing.readers.ratings_trace import RatingFile, Trace
from studies.intake import uploads
from studies.intake.models import Content, Upload
from studies.intake.ratings import keep_ratings
from tests import examples
from tests.routes import EDITOR, VIEWER

_FORM = {"GET": EDITOR, "POST": EDITOR}
ROUTES = {
    "intake:upload": {"GET": EDITOR},
    "intake:announce": {"POST": EDITOR},
    "intake:piece": {"PUT": EDITOR},
    "intake:import": {"POST": EDITOR},
    "intake:discard": {"POST": EDITOR},
    "intake:survey": {"POST": EDITOR},
    "intake:review": {"GET": EDITOR},
    "intake:file_rows": {"GET": EDITOR},
    "intake:correct": {"POST": EDITOR},
    "intake:edit_item": {"POST": EDITOR},
    "intake:add": {"POST": EDITOR},
    "intake:visit": {"GET": VIEWER},
    "intake:visit_figure": {"GET": VIEWER},
    "intake:new_visit": _FORM,
    "intake:edit_visit": _FORM,
    "intake:remove_visit": {"POST": EDITOR},
    "intake:original": {"GET": EDITOR},
    "intake:new_trial": _FORM,
    "intake:edit_trial": _FORM,
    "intake:remove_trial": {"POST": EDITOR},
    "intake:find_trials": _FORM,
    "intake:remove_rating": {"POST": EDITOR},
    "intake:edit_ratings": {"POST": EDITOR},
    "intake:align": _FORM,
    "intake:remove_recording": {"POST": EDITOR},
    "intake:coverage": {"GET": VIEWER},
    "intake:scales": {"GET": VIEWER, "POST": EDITOR},
}


def upload(study):
    files = [uploads.Announcement(name="P01.csv", size=0)]
    (reply,) = uploads.announce(study, study.memberships.first().user, files)
    return Upload.objects.get(pk=reply.id)


def item(study):
    file_set = upload(study).batch.file_sets.create(content=Content.RECORDING)
    return file_set.items.create(name="P01.csv", files=["P01.csv"])


def kept_id(study):
    file = RatingFile("sam.csv", "table", (Trace("liking", np.ones(1), None),))
    return keep_ratings(examples.trial(study).visit, file, file.name, "").pk


EXAMPLES = {
    "upload_id": lambda study: upload(study).pk,
    "batch_id": lambda study: upload(study).batch_id,
    "file_set_id": lambda study: item(study).file_set_id,
    "item_id": lambda study: item(study).pk,
    "original_id": lambda study: examples.trial(study).visit.recordings.get().originals.get().pk,
    "annotation_id": lambda study: examples.trial(study).annotations.first().pk,
    "kept_id": kept_id,
}
