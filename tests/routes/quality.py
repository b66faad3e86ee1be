from tests import examples
from tests.routes import EDITOR, VIEWER

_READ = ("overview", "visit", "viewer", "stretch", "status")
_READ += ("features", "reference", "download", "dictionary")
_CHANGE = ("preprocess", "clean", "edit", "undo")
_CHANGE += ("exclude_channel", "exclude_trial", "exclude_participant")

ROUTES = {
    **{f"quality:{name}": {"GET": VIEWER} for name in _READ},
    **{f"quality:{name}": {"POST": EDITOR} for name in _CHANGE},
    "quality:settings": {"GET": EDITOR, "POST": EDITOR},
}
EXAMPLES = {
    "edit_id": lambda study: (
        examples.channel(study).edits.create(action="artefact", from_s=1, to_s=2).pk
    ),
    "form": lambda study: "csv",
}
