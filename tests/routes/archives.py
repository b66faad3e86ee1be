from tests.routes import OWNER

ROUTES = {
    "archives:archive": {"GET": OWNER, "POST": OWNER},
    "archives:trust": {"POST": OWNER},
}
