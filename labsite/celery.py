"""The Celery app. It carries jobs to workers, and joins their parts."""

from celery import Celery
from django.conf import settings

from labsite import broker

_TASK_MODULES = [
    "studies.analyses.analysis_job",
    "studies.archives.restore_study",
    "studies.archives.study_archive",
    "studies.demo.simulated_study",
    "studies.exports.bids.job",
    "studies.quality.preprocessing",
    "studies.runs.run_job",
    "studies.stimuli.contents",
    "studies.stimuli.media",
    "studies.uploads.add_batch",
    "studies.uploads.batch_survey",
    "studies.uploads.import_study",
]

# Without its fix-up for Django, which would run every system check in each process.
app = Celery("valab", include=_TASK_MODULES, fixups=[])
app.conf.update(
    broker_url=settings.VALAB_BROKER_URL or broker.embedded_url(),
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # Together these keep a job from waiting behind a busy worker while another is free.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
    result_backend="django_celery_results.backends:DatabaseBackend",  # counts a chord's parts
    task_publish_retry=False,  # the sweeper sends again
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
)
if not settings.VALAB_BROKER_URL:
    broker.poll_often()
elif settings.VALAB_BROKER_URL.startswith("redis"):
    # A request sends messages too, and by default would wait for ever for a silent server.
    patience = {"socket_connect_timeout": 2, "socket_timeout": 2, "max_retries": 0}
    app.conf.broker_transport_options = patience
