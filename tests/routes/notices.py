from tests.routes import SIGNED_IN

ROUTES = {"notices:list": {"GET": SIGNED_IN}}
