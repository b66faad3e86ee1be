from tests import examples
from tests.routes import EDITOR, VIEWER

ROUTES = {
    **{
        f"results:{name}": {"GET": VIEWER}
        for name in (
            *("home", "runs", "staleness", "compare", "series", "trial", "trial_lanes", "moment"),
            *("run", "run_participants", "run_participant", "run_details"),
        )
    },
    "results:new_run": {"GET": EDITOR, "POST": EDITOR},
    "results:apply": {"GET": EDITOR, "POST": EDITOR},
    "results:model": {"GET": EDITOR},
    "results:experiment": {"POST": EDITOR},
    "results:run_again": {"POST": EDITOR},
    "results:remove_run": {"POST": EDITOR},
    "results:cancel_series": {"POST": EDITOR},
}
EXAMPLES = {
    "run_id": lambda study: examples.finished_run(study).pk,
    "series_id": lambda study: study.series.create(kind="sweep", title="Sweep").pk,
}
