from tests.routes import EDITOR, VIEWER

ROUTES = {
    "exports:run_table": {"GET": VIEWER},
    "exports:bids": {"GET": EDITOR, "POST": EDITOR},
}
EXAMPLES = {"table": lambda study: "predictions"}
