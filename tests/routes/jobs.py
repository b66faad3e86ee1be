from studies.catalog.stimuli import prepare_media
from tests.routes import EDITOR, VIEWER

ROUTES = {
    "jobs:list": {"GET": VIEWER},
    "jobs:job": {"GET": VIEWER},
    "jobs:cancel": {"POST": EDITOR},
    "jobs:retry": {"POST": EDITOR},
}
EXAMPLES = {"job_id": lambda study: prepare_media.create(study, None, "Job", stimulus_ids=[]).pk}
