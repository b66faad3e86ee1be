from tests.routes import EDITOR, OWNER, SIGNED_IN

ROUTES = {
    "custody:notices": {"GET": SIGNED_IN},
    "custody:overview": {"GET": OWNER},
    "custody:archive": {"GET": OWNER, "POST": OWNER},
    "custody:audit": {"GET": OWNER},
    "custody:delete": {"GET": OWNER, "POST": OWNER},
    "custody:rerun": {"POST": OWNER},
    "custody:trust": {"POST": OWNER},
    "custody:withdraw": {"GET": EDITOR, "POST": EDITOR},
}
