"""The Celery app. It only wakes workers: the database owns everything about a job."""

from celery import Celery
from django.conf import settings

from labsite import broker

app = Celery("valab", include=["studies.jobs.tasks"])
app.conf.update(
    broker_url=settings.VALAB_BROKER_URL or broker.embedded_url(),
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # Together these keep a job from waiting behind a busy worker while another is free.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
    task_ignore_result=True,
    task_publish_retry=False,  # the sweeper sends again
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
)
