from processing.layouts.answers import Content
from studies.uploads import transfers
from studies.uploads.models import Upload
from tests.routes import EDITOR

ROUTES = {
    "uploads:upload": {"GET": EDITOR},
    "uploads:announce": {"POST": EDITOR},
    "uploads:piece": {"PUT": EDITOR},
    "uploads:import": {"POST": EDITOR},
    "uploads:discard": {"POST": EDITOR},
    "uploads:survey": {"POST": EDITOR},
    "uploads:preview": {"GET": EDITOR},
    "uploads:file_rows": {"GET": EDITOR},
    "uploads:correct": {"POST": EDITOR},
    "uploads:edit_item": {"POST": EDITOR},
    "uploads:add": {"POST": EDITOR},
}


def upload(study):
    files = [transfers.Announcement(name="P01.csv", size=0)]
    (reply,) = transfers.announce(study, study.memberships.first().user, files)
    return Upload.objects.get(pk=reply.id)


def item(study):
    file_set = upload(study).batch.file_sets.create(content=Content.RECORDING)
    return file_set.items.create(name="P01.csv", files=["P01.csv"])


EXAMPLES = {
    "upload_id": lambda study: upload(study).pk,
    "batch_id": lambda study: upload(study).batch_id,
    "file_set_id": lambda study: item(study).file_set_id,
    "item_id": lambda study: item(study).pk,
}
