"""Bringing the rows of an older archive or backup up to today's format.

A new table starts empty and a new column at its field's default, so neither needs a step. Whatever
else a migration does to stored rows, a step must do to a bundle's: tests/upgrades compares the two.
"""

from collections.abc import Callable, Iterable
from functools import partial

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


# By the version that they lead to: a table's name in the bundle, and what to do to its rows.
_STEPS: dict[int, list[tuple[str, Step]]] = {
    2: [
        ("jobs.job", _task_names),
        ("jobs.job", _without_assistants),
        ("jobs.logline", _without_assistants_lines),
    ],
}
