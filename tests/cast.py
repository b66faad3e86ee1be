"""Fixtures for tests of pages: one study, a fixed cast, and a way to run what they queue."""

from types import SimpleNamespace

import pytest
from django.test import Client

from studies.access.models import Membership, Role, User
from studies.access.studies import create_study
from studies.jobs import lifecycle
from studies.jobs.models import Job
from studies.jobs.perform import perform

PASSWORD = "a long test password"


def make_user(name):
    user = User(name=name.capitalize(), email=f"{name}@example.org")
    user.set_password(PASSWORD)
    user.save()
    return user


def signed_in(user):
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    client.user = user
    return client


def work():
    """Does every queued job in this process, as a worker's child would. Returns them, ended."""
    ended = []
    while job := lifecycle.ready().order_by("pk").first():
        perform(lifecycle.claim(job.pk))
        ended.append(Job.objects.filter(pk=job.pk).first())
    return ended


@pytest.fixture
def home(settings, tmp_path):
    settings.VALAB_HOME = tmp_path / "home"
    settings.VALAB_HOME.mkdir()
    return settings.VALAB_HOME


@pytest.fixture
def cast(db, home):
    """`cast.study`, and signed-in clients: `owner`, `editor`, `viewer` and `outsider`."""
    users = {name: make_user(name) for name in ("owner", "editor", "viewer", "outsider")}
    study = create_study(users["owner"], "Films", "films")
    for role in (Role.EDITOR, Role.VIEWER):
        Membership.objects.create(study=study, user=users[role.label.lower()], role=role)
    return SimpleNamespace(study=study, **{name: signed_in(user) for name, user in users.items()})


@pytest.fixture
def committed(transactional_db, cast):
    """The cast, in a lab whose transactions really commit."""
    return cast
