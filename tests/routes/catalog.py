from tests import examples
from tests.routes import EDITOR, VIEWER

ROUTES = {
    "catalog:participants": {"GET": VIEWER},
    "catalog:participant": {"GET": VIEWER},
    "catalog:new_participant": {"GET": EDITOR, "POST": EDITOR},
    "catalog:edit_participant": {"GET": EDITOR, "POST": EDITOR},
}
EXAMPLES = {
    "participant_id": lambda study: examples.trial(study).visit.participant_id,
    "visit_id": lambda study: examples.trial(study).visit_id,
    "trial_id": lambda study: examples.trial(study).pk,
    "stimulus_id": lambda study: examples.trial(study).stimulus_id,
    "recording_id": lambda study: examples.channel(study).recording_id,
    "channel_id": lambda study: examples.channel(study).pk,
    "part": lambda study: "playable",
}
