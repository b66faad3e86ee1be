from tests.routes import EDITOR, VIEWER

ROUTES = {
    "stimuli:list": {"GET": VIEWER},
    "stimuli:new": {"GET": EDITOR, "POST": EDITOR},
    "stimuli:edit": {"GET": EDITOR, "POST": EDITOR},
    "stimuli:remove": {"POST": EDITOR},
    "stimuli:media": {"GET": VIEWER},
}
