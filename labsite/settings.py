"""Safe by default; every change comes from a VALAB_ environment variable (see docs/server.md)."""

import atexit
import gc
import os
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import dj_email_url

from labsite.home import generated_secret, home_folder

# Looking for cycles among the libraries' objects took a third of each command's start and end.
gc.set_threshold(10_000)
atexit.register(gc.freeze)

_PACKAGE = Path(__file__).parent
# A wheel carries templates and static files inside this package; a checkout has them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
_PLOTLY = Path(find_spec("plotly").origin).parent  # type: ignore[union-attr, arg-type]

VALAB_HOME = home_folder()
VALAB_URL = os.environ.get("VALAB_URL", "").rstrip("/")
VALAB_LEASE_S = float(os.environ.get("VALAB_LEASE_S", 20))
VALAB_JOB_THREADS = int(os.environ.get("VALAB_JOB_THREADS", 0))
VALAB_CACHE_GB = float(os.environ.get("VALAB_CACHE_GB", 20))
VALAB_SPREAD_S = float(os.environ.get("VALAB_SPREAD_S", 20))
VALAB_BROKER_URL = os.environ.get("VALAB_BROKER_URL", "")
VALAB_STORAGE_URL = os.environ.get("VALAB_STORAGE_URL", "").rstrip("/")
VALAB_STORAGE_ACCESS_KEY = os.environ.get("VALAB_STORAGE_ACCESS_KEY", "")
VALAB_STORAGE_SECRET_KEY = os.environ.get("VALAB_STORAGE_SECRET_KEY", "")
VALAB_STORAGE_REGION = os.environ.get("VALAB_STORAGE_REGION", "")
VALAB_CELERY_APP = "labsite.celery.app"  # by name, because `studies` may not import `labsite`

SECRET_KEY = os.environ.get("VALAB_SECRET_KEY") or generated_secret(VALAB_HOME)
DEBUG = os.environ.get("VALAB_DEBUG") == "1"
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if VALAB_URL:
    ALLOWED_HOSTS.append(urlsplit(VALAB_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [VALAB_URL]
if VALAB_URL.startswith("https://"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]  # a health check comes from behind the proxy
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # Extending HSTS to subdomains, or to browsers' preload lists, is for the domain's owner.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

INSTALLED_APPS = [
    "labsite",
    "studies.demo",
    "studies.notices",
    "studies.withdrawal",
    "studies.api",
    "studies.uploads",
    "studies.archives",
    "studies.sharing",
    "studies.exports",
    "studies.screening",
    "studies.results",
    "studies.analyses",
    "studies.runs",
    "studies.collection",
    "studies.stimuli",
    "studies.visits",
    "studies.quality",
    "studies.recordings",
    "studies.catalog",
    "studies.charts",
    "studies.jobs",
    "studies.files",
    "studies.access",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_celery_results",
    "django_htmx",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "studies.access.sent_once.SentOnceMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "studies.access.sent_once.ClaimFormMiddleware",
    "studies.files.middleware.StorageOutageMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "labsite.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "studies.access.permissions.membership_context",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "labsite.layout",
            ],
        },
    }
]
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # forms have a field for each participant or channel
FORM_RENDERER = "labsite.layout.FormRenderer"

_database: Any = {"ENGINE": "django.db.backends.sqlite3", "NAME": VALAB_HOME / "lab.sqlite3"}
if _database_url := os.environ.get("VALAB_DATABASE_URL"):
    _database = dj_database_url.parse(_database_url)
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        # Taking the write lock up front lets writers queue instead of failing.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
    }
DATABASES = {"default": _database | {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "access.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 24 * 3600
LOGIN_URL = LOGOUT_REDIRECT_URL = "access:sign_in"
LOGIN_REDIRECT_URL = "access:studies"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_FORM_FIELD = "username"
AXES_USERNAME_CALLABLE = "studies.access.accounts.attempted_email"
AXES_LOCKOUT_TEMPLATE = "access/locked_out.html"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_VERBOSE = False

VALAB_EMAIL_URL = os.environ.get("VALAB_EMAIL_URL", "")
if VALAB_EMAIL_URL:
    globals().update(dj_email_url.parse(VALAB_EMAIL_URL))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = os.environ.get("VALAB_EMAIL_FROM") or (
    f"valab@{urlsplit(VALAB_URL).hostname or 'localhost'}"
)

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "style-src": ["'self'", "'unsafe-inline'"],  # Plotly styles its own elements
        "img-src": ["'self'", "data:", "blob:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static", ("plotly", _PLOTLY / "package_data")]
WHITENOISE_USE_FINDERS = True  # so that no install needs a collectstatic step

TIME_ZONE = "UTC"
USE_I18N = False
LANGUAGE_CODE = "en-gb"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # A warning for each 404 would copy private links into the log.
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
