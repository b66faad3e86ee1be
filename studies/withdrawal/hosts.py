"""With a bucket, hosts share no disk. So each web server and worker clears its own."""

import logging
import threading
import time
from collections.abc import Callable

from django.conf import settings
from django.db import connection

from studies.files import bucket
from studies.files.folders import studies_folder
from studies.files.storage import storage
from studies.jobs import sweeper
from studies.uploads import relay
from studies.withdrawal.leftovers import NOTICES, drop_released_copies, erase_on_this_host

logger = logging.getLogger(__name__)
_TRIM_EVERY_S = 60


def keep_host_tidy() -> None:
    if not storage().hosts_share_disk:
        often = (follow_erasures, sweeper.clear_scratch, relay.clear_ended, sweeper.settle_files)
        _repeat(settings.VALAB_LEASE_S / 2, *often)
        _repeat(_TRIM_EVERY_S, _drop_all_released_copies, sweeper.trim_caches)


def follow_erasures() -> None:
    """A notice stays in the bucket, so a host that was off catches up when it starts."""
    (followed := settings.VALAB_HOME / "erasures").mkdir(exist_ok=True)
    for name, notice in bucket.listing(NOTICES).items():
        record = followed / str(study_id := int(name))
        if not record.exists() or record.read_text() != notice["ETag"]:
            erase_on_this_host(study_id)
            record.write_text(notice["ETag"])


def _drop_all_released_copies() -> None:
    for folder in studies_folder().glob("[0-9]*"):
        drop_released_copies(int(folder.name))


def _repeat(every_s: float, *chores: Callable[[], None]) -> None:
    def forever() -> None:
        while True:
            for chore in chores:
                try:
                    chore()
                except Exception as error:  # it must outlive a restart of any service
                    logger.warning("This host could not be tidied yet: %s", error)
            connection.close()
            time.sleep(every_s)

    threading.Thread(target=forever, daemon=True).start()
