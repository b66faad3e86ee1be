from studies.exports.bids.job import prepare_bids
from studies.quality.preprocessing import start_preprocessing
from tests import examples
from tests.cast import work
from tests.routes import ANYONE, EDITOR, SIGNED_IN, VIEWER

_READ = ("study", "jobs", "job", "run", "result", "run_table", "features")
_READ += ("analysis", "analysis_result", "analysis_trials", "analysis_script")
_LISTS = ("participants", "stimuli", "trials", "runs", "analyses")
_ACTIONS = ("import", "survey", "add", "cancel", "apply", "preprocess")

ROUTES = {
    "api:tokens": {"GET": SIGNED_IN, "POST": SIGNED_IN},
    "api:revoke": {"POST": SIGNED_IN},
    **{f"api:{n}": {"GET": ANYONE} for n in ("home", "reference", "script", "styles", "schema")},
    "v1:questions": {"GET": SIGNED_IN},
    "v1:methods": {"GET": SIGNED_IN},
    "v1:studies": {"GET": SIGNED_IN, "POST": SIGNED_IN},
    **{f"v1:{name}": {"GET": VIEWER} for name in _READ},
    **{f"v1:{name}": {"GET": VIEWER, "POST": EDITOR} for name in _LISTS},
    **{f"v1:{name}": {"POST": EDITOR} for name in _ACTIONS},
    "v1:batches": {"GET": EDITOR, "POST": EDITOR},
    "v1:batch": {"GET": EDITOR, "DELETE": EDITOR},
    "v1:piece": {"PUT": EDITOR},
    "v1:item": {"PATCH": EDITOR},
    "v1:file_set": {"PATCH": EDITOR},
    "v1:bids": {"GET": EDITOR, "POST": EDITOR},
}


def done(start):
    def prepare(study):
        examples.trial(study)
        start(study, None)
        work()

    return prepare


PREPARATIONS = {"v1:features": done(start_preprocessing), "v1:bids": done(prepare_bids)}
