from tests import examples
from tests.routes import ANYONE, OWNER, VIEWER
from tests.sharing.links import make_link

GUEST_PAGES = (
    "shared",
    "shared_analysis",
    "shared_run",
    "shared_series",
    "shared_person",
    "shared_video",
    "shared_media",
)
ROUTES = {
    "sharing:overview": {"GET": VIEWER},
    "sharing:report": {"GET": VIEWER, "POST": VIEWER},
    "sharing:new_link": {"GET": OWNER, "POST": OWNER},
    "sharing:link": {"GET": OWNER},
    "sharing:edit_link": {"GET": OWNER, "POST": OWNER},
    "sharing:revoke": {"POST": OWNER},
    "sharing:refresh": {"POST": OWNER},
    "sharing:reopen": {"POST": OWNER},
    "sharing:unlock": {"GET": ANYONE, "POST": ANYONE},
    **{f"sharing:{name}": {"GET": ANYONE} for name in GUEST_PAGES},
}


def token(study):
    """Opens everything that a link can."""
    run, stimulus = examples.finished_run(study), examples.trial(study).stimulus
    link = make_link(study, [run], [stimulus], with_media=True, with_individuals=True)
    link.series.add(series(study))
    link.analyses.add(study.analyses.first() or examples.finished_analysis(study))
    return link.token


def series(study):
    found, _ = study.series.get_or_create(kind="sweep", varied="window_s", title="By window")
    study.runs.filter(number=1).update(series=found)
    return found.pk


EXAMPLES = {
    "share_link_id": lambda study: make_link(study).pk,
    "share_token": token,
    "analysis_number": lambda study: 1,
    "run_number": lambda study: 1,
    "shared_series": series,
    "person_number": lambda study: 1,
    "shared_stimulus": lambda study: examples.trial(study).stimulus_id,
}
