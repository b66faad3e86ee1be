from studies.intake import uploads
from studies.intake.models import Upload
from tests.routes import EDITOR

ROUTES = {
    "intake:upload": {"GET": EDITOR},
    "intake:announce": {"POST": EDITOR},
    "intake:piece": {"PUT": EDITOR},
    "intake:import": {"POST": EDITOR},
    "intake:discard": {"POST": EDITOR},
}


def upload(study):
    files = [uploads.Announcement(name="P01.csv", size=0)]
    (reply,) = uploads.announce(study, study.memberships.first().user, files)
    return Upload.objects.get(pk=reply.id)


EXAMPLES = {
    "upload_id": lambda study: upload(study).pk,
    "batch_id": lambda study: upload(study).batch_id,
}
