import pytest
from django.urls import reverse


def url(name, *arguments):
    return reverse(f"quality:{name}", args=["films", *arguments])


def downloaded(client, form):
    return b"".join(client.get(url("download", form)).streaming_content)


def forbid(monkeypatch, *steps):
    for step in steps:
        monkeypatch.setattr(step, "_compute", lambda *_: pytest.fail("work was repeated"))
