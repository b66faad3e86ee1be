"""The real settings, on a throwaway home and with none of the developer's own lab.

The database is SQLite, unless VALAB_TEST_DATABASE_URL names a PostgreSQL server.
"""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("VALAB_")]:
    if not name.startswith("VALAB_TEST_"):
        del os.environ[name]
os.environ["VALAB_HOME"] = tempfile.mkdtemp(prefix="valab-tests-")
atexit.register(shutil.rmtree, os.environ["VALAB_HOME"], ignore_errors=True)
os.environ["VALAB_DATABASE_URL"] = os.environ.get("VALAB_TEST_DATABASE_URL", "")
os.environ["CELERY_CONFIG_MODULE"] = "tests.jobs.celery_settings"
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")

from labsite.settings import *  # noqa: E402, F403
from labsite.settings import DATABASES, VALAB_HOME  # noqa: E402

if not os.environ.pop("VALAB_DATABASE_URL"):  # the labs that tests start choose their own
    # A file, so that threads share it as they do in a real lab.
    DATABASES["default"]["TEST"] = {"NAME": str(VALAB_HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
VALAB_JOB_THREADS = 1
WHITENOISE_AUTOREFRESH = True  # spares each test client a scan of the static files
VALAB_LEASE_S = 3600  # a heartbeat would wait for ever on a test's open transaction
