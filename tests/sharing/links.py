"""Share links and studies for tests."""

from dataclasses import replace
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.utils import timezone

from processing.study import Study
from studies.access.tokens import digest, new_token
from studies.sharing.shared_videos import pin_videos

CODE = "Zq7~"  # in every participant's code; no token or base64 text can hold it


def make_link(study, runs=(), stimuli=(), password="", **fields):
    """The link, with its `token` and its `url`."""
    token = new_token()
    link = study.share_links.create(
        **{"label": "Reviewer two", "expires_at": timezone.now() + timedelta(1)} | fields,
        is_remembered=True,
        token_digest=digest(token),
        password_hash=make_password(password) if password else "",
    )
    link.runs.set(runs)
    link.stimuli.set(stimuli)
    pin_videos(link)
    link.token, link.url = token, f"/shared/{token}/"
    return link


def with_distinctive_codes(simulated):
    return Study(
        tuple(
            replace(visit, participant=f"{CODE}{visit.participant}", name=f"{CODE}visit")
            for visit in simulated.visits
        )
    )
