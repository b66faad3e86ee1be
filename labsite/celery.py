"""The Celery app. It only wakes workers: the database owns everything about a job."""

from celery import Celery
from django.conf import settings

from labsite import broker

_TASK_MODULES = [
    "studies.archives.restore_study",
    "studies.archives.study_archive",
    "studies.demo.simulated_study",
    "studies.exports.bids.job",
    "studies.jobs.tasks",
    "studies.quality.preprocessing",
    "studies.runs.run_job",
    "studies.stimuli.media",
    "studies.uploads.add_batch",
    "studies.uploads.batch_survey",
    "studies.uploads.import_study",
]

app = Celery("valab", include=_TASK_MODULES, fixups=[])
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
