from studies.access.tokens import digest
from studies.collection import links
from studies.collection.models import RatingLink
from tests import examples
from tests.routes import ANYONE, EDITOR

ROUTES = {
    "collection:links": {"GET": EDITOR},
    "collection:new_task": {"GET": EDITOR, "POST": EDITOR},
    "collection:task": {"GET": EDITOR, "POST": EDITOR},
    "collection:edit_task": {"GET": EDITOR, "POST": EDITOR},
    "collection:remove_task": {"POST": EDITOR},
    "collection:link": {"GET": EDITOR},
    "collection:renew": {"POST": EDITOR},
    "collection:revoke": {"POST": EDITOR},
    "collection:rate": {"GET": ANYONE, "POST": ANYONE},
    "collection:clock": {"GET": ANYONE},
    "collection:progress": {"GET": ANYONE, "POST": ANYONE},
    "collection:video": {"GET": ANYONE},
}


def task(study):
    made = study.rating_tasks.create()
    made.videos.add(examples.trial(study).stimulus)
    return made


def token(study):
    made = task(study)
    found = links.make_links(made, None, ["rater"], 1)["rater"].split("/")[2]
    links.consent(links.open_link(found), digest(made.consent_text))
    return found


EXAMPLES = {
    "rating_task_id": lambda study: task(study).pk,
    "rating_link_id": lambda study: RatingLink.objects.get(token_digest=digest(token(study))).pk,
    "rating_token": token,
    "video_number": lambda study: 1,
}
