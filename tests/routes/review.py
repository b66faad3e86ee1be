from tests.routes import VIEWER

ROUTES = {"review:home": {"GET": VIEWER}}
