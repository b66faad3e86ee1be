"""Bringing the rows of an older archive or backup up to today's format.

A new table starts empty and a new column at its field's default, so neither needs a step. Whatever
else a migration does to stored rows, a step must do to a bundle's: tests/upgrades compares the two.
"""

from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from typing import Any

from studies.archives.inventory import Row

FORMAT_VERSION = 2
Rows = Iterable[Row]
Reader = Callable[[str], Rows]  # gives any table as it was in the version before
Step = Callable[[Rows, Reader], Rows]


def upgraded(table: str, written_in: int, read: Reader, to: int = FORMAT_VERSION) -> Rows:
    if to <= written_in:
        return read(table)
    before = partial(upgraded, written_in=written_in, read=read, to=to - 1)
    rows = before(table)
    for name, step in _STEPS[to]:
        if name == table:
            rows = step(rows, before)
    return rows


def _task_names(jobs: Rows, read: Reader) -> Rows:
    return (job | {"task": job["task"].rpartition(".")[2]} for job in jobs)


def _without_assistants(jobs: Rows, read: Reader) -> Rows:
    return (job for job in map(dict, jobs) if not job.pop("assists_id"))


def _without_assistants_lines(lines: Rows, read: Reader) -> Rows:
    assistants = {job["id"] for job in read("jobs.job") if job["assists_id"]}
    return (line for line in lines if line["job_id"] not in assistants)


def _erased_runs(runs: Rows, read: Reader) -> Rows:
    message = _migration("runs", "0002_was_erased").MESSAGE
    erased = {job["id"] for job in read("jobs.job") if job["message"] == message}
    return (run | {"was_erased": run["job_id"] in erased} for run in runs)


def _layer_names(layers: Rows, read: Reader) -> Rows:
    names = _migration("quality", "0003_layer_name").NAMES
    return (row | {"name": names.get((row["form"], row["label"]), "")} for row in layers)


def _base_dimensions(ratings: Rows, read: Reader) -> Rows:
    return (row | {"base_dimension": row["dimension"].removesuffix(" overall")} for row in ratings)


def _withdrawn_codes(none: Rows, read: Reader) -> Rows:
    withdrawn = _migration("catalog", "0002_withdrawn_codes").withdrawn
    rows = withdrawn(read("access.auditentry"), read("catalog.participant"))
    return (row | {"id": number} for number, row in enumerate(rows, 1))


def _migration(app: str, name: str) -> Any:
    return import_module(f"studies.{app}.migrations.{name}")


# By the version that they lead to: a table's name in the bundle, and what to do to its rows.
_STEPS: dict[int, list[tuple[str, Step]]] = {
    2: [
        ("jobs.job", _task_names),
        ("jobs.job", _without_assistants),
        ("jobs.logline", _without_assistants_lines),
        ("runs.run", _erased_runs),
        ("quality.layer", _layer_names),
        ("recordings.annotation", _base_dimensions),
        ("catalog.withdrawncode", _withdrawn_codes),
    ],
}
