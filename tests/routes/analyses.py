from tests import examples
from tests.routes import EDITOR, VIEWER

ROUTES = {
    **{f"analyses:{name}": {"GET": VIEWER} for name in ("list", "analysis", "trials", "script")},
    "analyses:new": {"GET": EDITOR, "POST": EDITOR},
    "analyses:again": {"POST": EDITOR},
    "analyses:remove": {"POST": EDITOR},
}
EXAMPLES = {"analysis_id": lambda study: examples.finished_analysis(study).pk}
