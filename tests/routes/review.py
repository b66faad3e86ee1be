from tests import examples
from tests.routes import EDITOR, VIEWER

ROUTES = {
    **{
        f"review:{name}": {"GET": VIEWER}
        for name in (
            *("home", "runs", "staleness", "compare", "series", "trial", "trial_lanes", "moment"),
            *("run", "run_participants", "run_participant", "run_details"),
        )
    },
    "review:new_run": {"GET": EDITOR, "POST": EDITOR},
    "review:apply": {"GET": EDITOR, "POST": EDITOR},
    "review:model": {"GET": EDITOR},
    "review:experiment": {"POST": EDITOR},
    "review:run_again": {"POST": EDITOR},
    "review:remove_run": {"POST": EDITOR},
    "review:cancel_series": {"POST": EDITOR},
}
EXAMPLES = {
    "run_id": lambda study: examples.finished_run(study).pk,
    "series_id": lambda study: study.series.create(kind="sweep", title="Sweep").pk,
}
