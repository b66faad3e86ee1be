"""A study's revision, which every write to its data moves, and the answers kept until it does."""

import operator
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from django.db import models, transaction

from studies.access.models import Revision, Study, StudyRows

_STUDIES_KEPT = 8
_ANSWERS_KEPT = 64  # for each study
Asked = ParamSpec("Asked")
Answer = TypeVar("Answer")


def until_changed(
    function: Callable[Concatenate[Study, Asked], Answer],
) -> Callable[Concatenate[Study, Asked], Answer]:
    """For a small answer that takes reading a whole study. Callers share it, so none may alter it.

    The function may depend only on its arguments and on that study's `StudyData`. A row that is
    passed in stands for its id: its other fields may already be old.
    """

    @wraps(function)
    def recalled(study: Study, /, *args: Asked.args, **kwargs: Asked.kwargs) -> Answer:
        return _memory(study.pk)(revision(study))(function, study, *args, **kwargs)

    return recalled


def revision(study: Study) -> frozenset[uuid.UUID]:
    return frozenset(Revision.objects.filter(study=study).values_list("token", flat=True))


@lru_cache(_STUDIES_KEPT)
def _memory(study_id: int) -> Callable[[object], Callable[..., Any]]:
    """Gives the answers for a revision, and forgets those for the one before."""
    return lru_cache(1)(lambda revision: lru_cache(_ANSWERS_KEPT)(operator.call))


@contextmanager
def _revising(rows: models.QuerySet[Any], study_path: str) -> Iterator[None]:
    """Moves the revision of these rows' studies, in one transaction with the write."""
    with transaction.atomic(savepoint=False):
        for study_id in set(rows.order_by().values_list(study_path, flat=True).distinct()):
            free = Revision.objects.filter(study=study_id).select_for_update(skip_locked=True)
            if not Revision.objects.filter(pk__in=free[:1]).update(token=uuid.uuid4()):
                Revision.objects.create(study_id=study_id)
        yield


def _parents(model: Any, rows: Iterable[models.Model]) -> tuple[models.QuerySet[Any], str]:
    """The way to the study of rows that may not be saved yet."""
    name, _, onward = model.STUDY_PATH.partition("__")
    parent = model._meta.get_field(name)
    # A parent that was saved after it was assigned has not given the row its id yet.
    ids = {getattr(row, parent.attname) or getattr(row, name).pk for row in rows}
    return parent.related_model.objects.filter(pk__in=ids), onward or "pk"


class StudyDataRows(StudyRows):
    """`bulk_update`, `get_or_create` and the like all end in one of these, or in `save`."""

    def bulk_create(self, objs: Iterable[Any], *args: Any, **options: Any) -> list[Any]:
        with _revising(*_parents(self.model, rows := list(objs))):
            return super().bulk_create(rows, *args, **options)

    def update(self, **values: Any) -> int:
        with _revising(self, self.model.STUDY_PATH):
            return super().update(**values)

    def delete(self) -> tuple[int, dict[str, int]]:
        with _revising(self, self.model.STUDY_PATH):
            return super().delete()

    delete.queryset_only = True  # type: ignore[attr-defined]


class StudyData(models.Model):
    """A row of what analyses read. No way of writing it leaves its study's revision in place."""

    objects = StudyDataRows.as_manager()

    class Meta:
        abstract = True
        base_manager_name = "objects"  # which Django itself writes through

    def save(self, *args: Any, **options: Any) -> None:
        if self.pk and not self._state.adding:  # or Django would put back a row that was erased
            options["force_update"] = True
        with _revising(*_parents(type(self), [self])):
            super().save(*args, **options)

    def delete(self, *args: Any, **options: Any) -> tuple[int, dict[str, int]]:
        with _revising(*_parents(type(self), [self])):
            return super().delete(*args, **options)
