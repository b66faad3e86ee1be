"""Every write, sent twice: in turn and at once."""

import re
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial
from threading import Barrier
from urllib.parse import urlencode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.utils.crypto import get_random_string

from studies.access.models import SentForm
from studies.access.sent_once import forget_answers
from studies.access.studies import create_study
from studies.api.models import Token
from studies.archives.inventory import backed_up_tables
from studies.catalog.models import Trial, Visit
from tests import examples
from tests.api.clients import with_token
from tests.cast import make_user, signed_in
from tests.routes.addresses import EXAMPLES, ROUTES, address, examples_for
from tests.routes.test_bad_input import shown_values

FORMS = [name for name in ROUTES if "POST" in ROUTES[name] and not name.startswith("v1:")]
# What a page's own form does not give.
FILLED_IN = {
    "access:new_study": lambda study: {"name": "Twice", "time_zone": "UTC"},
    "access:members": lambda study: {"role": 1, "label": "For a colleague"},
    "api:tokens": lambda study: {"name": "Script"},
    "catalog:new_participant": lambda study: {"code": "R2", "consent": "given"},
    "collection:task": lambda study: {"how_many": 2, "days": 7},
    "collection:renew": lambda study: {},
    "results:new_run": lambda study: {
        "method": "features",
        "target": "valence",
        "varied": "window_s",
        "values": "2, 4",
    },
    "screening:notes": lambda study: {
        "add": "comment",
        "comment-text": "Here",
        "comment-start_s": 1,
    },
    "sharing:new_link": lambda study: {
        "label": "For a colleague",
        "runs": examples.finished_run(study, features=["statistics"]).pk,
        "with_small_groups": "on",
    },
    "stimuli:new": lambda study: {"code": "gale"},
    "visits:new_trial": lambda study: {
        "code": "gale",
        "onset_s": 9000,
        "duration_s": 5,
        "role": "stimulus",
    },
}


def twin(client):
    """The same browser, on another connection."""
    other = Client(**client.defaults)
    other.cookies = deepcopy(client.cookies)
    return other


def at_once(*requests):
    gate = Barrier(len(requests))

    def send(request):
        gate.wait()
        try:
            return request()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(send, requests))


def rows():
    return {name: model._base_manager.count() for model, name in backed_up_tables().items()}


def test_a_form_sent_three_times_leaves_what_once_does(committed):
    wrote = set()
    for number, route in enumerate(FORMS):
        study = create_study(owner := make_user(f"owner{number}"), f"Study {number}")
        if route in FILLED_IN:
            examples.trial(study)
        url, browser = address(route, examples_for(route, study)), signed_in(owner)
        browser.cookies["csrftoken"] = get_random_string(32)
        shown = dict(shown_values(browser.get(url))) if "GET" in ROUTES[route] else {}
        sent = next(iter(shown.values()), {}) | FILLED_IN.get(route, lambda study: {})(study)
        sent = {name: value for name, value in sent.items() if value != ""}
        sent["csrfmiddlewaretoken"] = get_random_string(64)
        before, body = rows(), urlencode(sent, doseq=True)

        def send(url=url, body=body, browser=browser):
            return twin(browser).post(url, body, "application/x-www-form-urlencoded")

        with transaction.atomic():
            send()
            once = rows()
            transaction.set_rollback(True)

        answers = [*at_once(send, send), send()]
        assert rows() == once, route
        if once != before:
            wrote.add(route)
            assert len({(a.status_code, a.content) for a in answers}) == 1, route
    assert wrote >= FILLED_IN.keys()


@pytest.mark.parametrize("through", ["page", "api"])
def test_two_people_saving_at_once_store_one_of_each(committed, through):
    study = committed.study
    visit = examples.trial(study).visit
    users = committed.owner.user, committed.editor.user
    trial = {"onset_s": 9000, "duration_s": 5, "role": "stimulus"}
    if through == "page":
        people = "/s/films/participants/"
        writes = [
            (f"{people}new/", lambda code: {"code": code, "consent": "given"}),
            ("/s/films/stimuli/new/", lambda code: {"code": code}),
            (f"{people}{visit.participant_id}/new-visit/", lambda code: {"name": code}),
            (f"{people}visits/{visit.pk}/new-trial/", lambda code: trial | {"code": f"new {code}"}),
            (
                f"/s/films/collect/{EXAMPLES['rating_task_id'](study)}/",
                lambda code: {"codes": f"L{code}", "days": 7},
            ),
            ("/new-study/", lambda code: {"name": "Same", "time_zone": "UTC"}),
        ]
        clients, kind = [signed_in(user) for user in users], ()
    else:
        place = {"participant": visit.participant.code}
        writes = [
            ("/api/v1/studies/films/participants", lambda code: {"code": code}),
            ("/api/v1/studies/films/stimuli", lambda code: {"code": code}),
            (
                "/api/v1/studies/films/trials",
                lambda code: trial | place | {"visit": code, "stimulus": f"new {code}"},
            ),
        ]
        clients, kind = [with_token(user) for user in users], ("application/json",)
    for url, body in writes:
        sends = [
            partial(client.post, url, body(code), *kind)
            for client, code in zip(clients, ("R2", "R02"), strict=True)
        ]
        assert {200, 201, 302} & {answer.status_code for answer in at_once(*sends)}, url
    assert study.participants.filter(code__startswith="R").count() == 1
    assert study.participants.filter(code__startswith="LR").count() == (through == "page")
    assert study.stimuli.filter(code__regex="^(R|new R)").count() == 2
    assert Visit.objects.filter(name__startswith="R").count() == 1
    assert Trial.objects.filter(onset_s=9000).count() == 1


def test_a_secret_is_shown_again_but_never_stored_and_later_only_told_of(cast):
    sent = {"name": "Script", "csrfmiddlewaretoken": get_random_string(64)}
    url = address("api:tokens", {})
    cast.owner.get(url)
    secrets = [re.search(r"valab_\S{20}", cast.owner.post(url, sent).text)[0] for _ in range(2)]
    assert secrets[0] == secrets[1]
    assert secrets[0] not in str(list(SentForm.objects.values()))
    forget_answers(at_once=True)
    assert "already sent" in cast.owner.post(url, sent, follow=True).text
    assert Token.objects.count() == 1


def test_going_back_to_a_form_after_undoing_it_does_it_again(cast):
    person = examples.trial(cast.study).visit.participant
    url = address("quality:exclude_participant", {"slug": "films", "participant_id": person.pk})
    cast.editor.get("/s/films/")
    exclude = {"reason": "Asleep", "csrfmiddlewaretoken": get_random_string(64)}
    include = {"include": "", "csrfmiddlewaretoken": get_random_string(64)}
    reasons = []
    for sent in (exclude, include, exclude):
        cast.editor.post(url, sent)
        reasons.append(cast.study.participants.get(pk=person.pk).excluded_reason)
    assert reasons == ["Asleep", "", "Asleep"]


@pytest.mark.parametrize("in_memory", [0, 2**20])
def test_a_corrected_file_of_the_same_name_and_size_is_no_repeat(cast, settings, in_memory):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = in_memory
    cast.editor.get("/s/films/")
    sent, statuses = {"code": "gale", "csrfmiddlewaretoken": get_random_string(64)}, []
    for word in ("Rum", "Rum", "Run"):
        file = SimpleUploadedFile("a.srt", f"1\n00:00:01,000 --> 00:00:02,000\n{word}\n".encode())
        answer = cast.editor.post("/s/films/stimuli/new/", sent | {"subtitles": file})
        statuses.append(answer.status_code)
    assert statuses == [302, 302, 200]  # the last is read, and told that its code is taken
