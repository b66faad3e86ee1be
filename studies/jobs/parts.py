"""A large job hands out its work as parts, which are jobs too, and waits without a worker.

Once they are done, its task is called again from the top, and finds their answers. It can do all
of the work itself, so it also does whatever they left.
"""

from collections.abc import Iterable
from typing import Any

from django.db.models import Count, F, Q

from studies.files import store
from studies.jobs import heartbeats, lifecycle, messages
from studies.jobs.attempt import Attempt, Superseded
from studies.jobs.declare import JobTask
from studies.jobs.models import Job, PartAnswer, State


def places_to_share(job: Job) -> int:
    """None for a command, on a lone worker, whose jobs already share its cores, or in a rush."""
    places = heartbeats.places(job.queue)
    waiting = Job.objects.filter(queue=job.queue, state=State.QUEUED, whole=None).count()
    alone = len(heartbeats.serving(job.queue)) < 2 or lifecycle.kept_here.get() is not None
    return 0 if alone or waiting >= places else places


def split_once(
    attempt: Attempt, task: JobTask, activity: str, inputs: str, shares: Iterable[list[int]]
) -> None:
    """Ends the attempt with a `task(attempt, inputs, numbers)` for each share, unless it has.

    `inputs` is a digest of all that their answers depend on.
    """
    job, shares = attempt.job, list(shares)
    if len(shares) < 2 or job.parts.filter(task=task.name, arguments__inputs=inputs).exists():
        return
    common: dict[str, Any] = {"study": job.study, "created_by": job.created_by, "whole": job}
    common |= {"title": activity, "task": task.name, "queue": job.queue}
    with attempt.writing():
        parts = [Job(arguments={"inputs": inputs, "numbers": own}, **common) for own in shares]
        Job.objects.bulk_create(parts)
        lifecycle.held(job).update(
            lease_until=None, sent_at=None, progress=job.progress, activity=activity
        )
        messages.send_chord(job, parts)
    raise Superseded


def finish_part(attempt: Attempt, progress: float, answer: bytes | None = None) -> None:
    """`progress` is how much of the whole job this part was."""
    part, staged = attempt.job, None
    if answer is not None:
        (path := attempt.scratch / "answer").write_bytes(answer)
        staged = store.stage(path)
    with attempt.publishing():
        if staged:
            PartAnswer.objects.create(part=part, file=store.keep(attempt.study, staged))
    # Afterwards, because whoever locks both a whole and its part takes the whole first.
    alike = Job.objects.filter(whole=part.whole_id, task=part.task)
    count = alike.aggregate(all=Count("pk"), done=Count("pk", filter=Q(state=State.DONE)))
    lifecycle.waiting_for(part).update(
        progress=F("progress") + progress,
        activity=f"{part.title}: {count['done']} of {count['all']} parts done",
    )


def answers(job: Job, inputs: str) -> list[bytes]:
    found = PartAnswer.objects.filter(part__whole=job, part__arguments__inputs=inputs)
    return [answer.file.path.read_bytes() for answer in found.select_related("file")]
