"""Which jobs' ends are news, and to whom."""

from collections import defaultdict
from datetime import timedelta

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from studies.access import mail
from studies.access.models import User
from studies.jobs.models import Job, State
from studies.notices.models import Notice

LONG = timedelta(minutes=1)  # whoever waited that long has looked away
_NEWS_FOR = timedelta(days=2)
_ENDINGS = (State.DONE, State.FAILED, State.ERRORED)


def tell_of_ended_jobs() -> None:
    """A step of the sweeper. The notice is saved first, so no mail goes out twice."""
    waited = Q(attempt=1, ended_at__gte=F("created_at") + LONG)
    ended = Job.objects.filter(
        waited | Q(ended_at__gte=F("started_at") + LONG),
        state__in=_ENDINGS,
        whole=None,
        ended_at__gt=Now() - _NEWS_FOR,
        created_by__is_active=True,
        study__memberships__user=F("created_by"),
    ).exclude(notice__attempt=F("attempt"))
    news = defaultdict(list)
    for job in ended.select_related("study", "created_by").order_by("pk"):
        Notice.objects.filter(job=job, attempt__lt=job.attempt).delete()
        if Notice.objects.get_or_create(job=job, defaults={"attempt": job.attempt})[1]:
            news[job.created_by].append(job)
    for user, jobs in news.items():
        # A job's message may name a participant, so it stays in the lab.
        lines = [f"{_headline(job)}\n{mail.lab_url(job.get_absolute_url())}\n" for job in jobs]
        subject = _headline(jobs[0]) if len(jobs) == 1 else f"{len(jobs)} jobs have ended"
        if user:
            mail.send(user, subject, "\n".join(lines))


def notices_for(user: User) -> QuerySet[Notice]:
    return Notice.objects.filter(
        job__created_by=user, job__study__memberships__user=user, job__state__in=_ENDINGS
    )


def _headline(job: Job) -> str:
    return f"“{job.title}” {'is done' if job.state == State.DONE else 'failed'} in {job.study}"
