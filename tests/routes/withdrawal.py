from tests.routes import EDITOR, OWNER

ROUTES = {
    "withdrawal:overview": {"GET": OWNER},
    "withdrawal:audit": {"GET": OWNER},
    "withdrawal:delete": {"GET": OWNER, "POST": OWNER},
    "withdrawal:rerun": {"POST": OWNER},
    "withdrawal:withdraw": {"GET": EDITOR, "POST": EDITOR},
}
