from studies.stimuli.media import prepare_media
from tests.routes import ADMIN, ANYONE, EDITOR, VIEWER

ROUTES = {
    "jobs:list": {"GET": VIEWER},
    "jobs:job": {"GET": VIEWER},
    "jobs:cancel": {"POST": EDITOR},
    "jobs:retry": {"POST": EDITOR},
    "jobs:status": {"GET": ADMIN},
    "jobs:health": {"GET": ANYONE},
}
EXAMPLES = {"job_id": lambda study: prepare_media.create(study, None, "Job", stimulus_ids=[]).pk}
