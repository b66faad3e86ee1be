from studies.access.models import User
from tests import examples
from tests.routes import EDITOR, VIEWER

_READ = ("gallery", "physiology", "video", "lanes", "raters", "shots")

ROUTES = {
    **{f"screening:{name}": {"GET": VIEWER} for name in _READ},
    "screening:audience": {"GET": VIEWER, "POST": EDITOR},
    "screening:notes": {"GET": VIEWER, "POST": VIEWER},
    "screening:remove_scene": {"POST": VIEWER},
    "screening:remove_comment": {"POST": VIEWER},
}


def _viewers(study, notes, **fields):
    author = User.objects.get(email="viewer@example.org")
    rows = getattr(examples.trial(study).stimulus, notes)
    return rows.create(start_s=1, author=author, **fields).pk


EXAMPLES = {
    "scene_id": lambda study: _viewers(study, "scenes", name="Opening", end_s=5),
    "comment_id": lambda study: _viewers(study, "comments", text="Look"),
}
