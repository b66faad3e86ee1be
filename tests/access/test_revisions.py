from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from itertools import product

from django.apps import apps
from django.db import connection, transaction
from django.db.models import CASCADE, F, RestrictedError

from studies.access.models import Study
from studies.access.revisions import StudyData, revision, until_changed
from studies.access.studies import create_study
from studies.catalog.models import Trial
from studies.quality.preprocessing import start_preprocessing
from tests import examples
from tests.cast import work
from tests.live import PATIENCE_S


@until_changed
def codes(study):
    return list(study.participants.values_list("code", flat=True))


def test_an_answer_is_kept_until_the_data_changes(cast):
    cast.study.participants.create(code="P1")
    assert codes(cast.study) is codes(cast.study)
    cast.study.participants.update(code="P2")
    assert codes(cast.study) == ["P2"]
    cast.study.participants.all().delete()
    assert codes(cast.study) == []


def test_an_answer_from_a_change_that_was_rolled_back_is_not_given_again(cast):
    with transaction.atomic():
        cast.study.participants.create(code="P1")
        assert codes(cast.study) == ["P1"]
        transaction.set_rollback(True)
    assert codes(cast.study) == []
    cast.study.participants.create(code="P2")
    assert codes(cast.study) == ["P2"]


def test_a_change_on_another_connection_shows_once_it_is_committed(transactional_db):
    def add(code):
        study.participants.create(code=code)
        connection.close()

    study = create_study(None, "Shared")
    for count, code in enumerate(("P1", "P2")):
        assert len(codes(study)) == count
        with ThreadPoolExecutor(1) as other:
            other.submit(add, code).result()
        assert codes(study)[-1] == code


def test_a_write_leaves_other_studies_answers_alone(cast):
    other = create_study(None, "Other")
    kept = codes(other)
    cast.study.participants.create(code="P1")
    assert codes(other) is kept


def data_models():
    owners = map(apps.get_app_config, ("catalog", "recordings", "quality"))
    return [model for app in owners for model in app.get_models()]


def test_no_cascade_reaches_the_data_from_a_row_that_moves_no_revision():
    assert Trial in data_models()
    for model in data_models():
        assert issubclass(model, StudyData)
        for field in model._meta.fields:
            if field.is_relation and field.remote_field.on_delete is CASCADE:
                assert field.related_model in (Study, *data_models())


WRITES = {
    "save": lambda rows: rows.first().save(),
    "update": lambda rows: rows.update(id=F("id")),
    "base manager": lambda rows: rows.model._base_manager.update(id=F("id")),
    "bulk update": lambda rows: rows.bulk_update(rows.all(), [rows.model._meta.fields[1].name]),
    "bulk create": lambda rows: rows.bulk_create(rows.all(), ignore_conflicts=True),
    "delete one": lambda rows: rows.first().delete(),
    "delete all": lambda rows: rows.delete(),
}


def test_every_way_of_writing_every_table_moves_the_revision(cast):
    examples.populate(cast.study, participants=1, clips=1)
    examples.channel(cast.study).edits.create(action="artefact", from_s=1, to_s=2)
    start_preprocessing(cast.study)
    work()
    filled = [model for model in data_models() if model.objects.exists()]
    assert len(filled) >= 12
    for model, (name, write) in product(filled, WRITES.items()):
        before = revision(cast.study)
        with suppress(RestrictedError), transaction.atomic():
            write(model.objects.all())
            assert revision(cast.study) != before, f"{name} on {model.__name__}"
            transaction.set_rollback(True)


def test_two_writers_do_not_wait_for_each_other(transactional_db):
    def add():
        study.participants.create(code="P3")
        connection.close()

    study = create_study(None, "Shared")
    study.participants.create(code="P1")
    # SQLite has one writer at a time, so only on PostgreSQL do the two overlap.
    overlapping = transaction.atomic if connection.vendor == "postgresql" else nullcontext
    with ThreadPoolExecutor(1) as other, overlapping():
        study.participants.create(code="P2")
        assert codes(study) == ["P1", "P2"]
        other.submit(add).result(PATIENCE_S)
        assert codes(study) == ["P1", "P2", "P3"]
