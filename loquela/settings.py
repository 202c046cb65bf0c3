"""Settings come from the environment; docs/operations.md lists the variables."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import dj_database_url
from platformdirs import user_data_path

from accounts import keyring
from loquela.job_kinds import KINDS

# Work is spread over processes, so threads inside BLAS would only compete with them.
for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

BASE_DIR = Path(__file__).resolve().parent.parent
HOME = Path(os.environ.get("LOQUELA_HOME") or user_data_path("loquela")).expanduser().resolve()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
KEYS = HOME / "keys"
PUBLIC_URL = os.environ.get("LOQUELA_URL", "").rstrip("/")

DEBUG = False
SECRET_KEY = keyring.WORKER_KEY or keyring.load(KEYS).secret_key  # a machine with a worker key serves no pages
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *filter(None, [urlsplit(PUBLIC_URL).hostname])]
ROOT_URLCONF = "loquela.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = os.environ.get("LOQUELA_TIME_ZONE", "UTC")
USE_I18N = False
LANGUAGE_CODE = "en-gb"  # dates as "2 Jan 2027"

INSTALLED_APPS = [
    "loquela",
    "modeling",
    "modeling.bundles",
    "features",
    "studies",
    "accounts",
    "jobs",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "django_filters",
    "django_htmx",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "accounts.middleware.never_store",
    "accounts.submissions.act_once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "accounts.sign_in.sessions.end_when_idle",
    "accounts.sign_in.second_factor.enforce",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "studies.storage.page_cache.by_study",
    "studies.views.holds.HoldPage",
]

# Pages


def _folder_of(package: str) -> Path:
    spec: Any = find_spec(package)
    return Path(spec.origin).parent


# Ninja is no installed app, since every command would then load it. Its pages are still served from here.
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates", _folder_of("ninja") / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["loquela.template_tags", "django.contrib.humanize.templatetags.humanize"],
        },
    }
]
FORM_RENDERER = "loquela.form_renderer.Renderer"
STATIC_URL = "/static/"
STATICFILES_DIRS = [("plotly", _folder_of("plotly") / "package_data"), _folder_of("ninja") / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 600
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "style-src": ["'self'", "'unsafe-inline'"],  # Plotly styles its elements inline
        "img-src": ["'self'", "data:", "blob:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

# Accounts

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.Argon2PasswordHasher"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "accounts.sign_in.adapter.Adapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = False
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
PASSWORD_RESET_TIMEOUT = 3600
SESSION_SERIALIZER = "accounts.sign_in.sessions.Serializer"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"  # a double click would lose a cookie
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
IDLE_MINUTES = float(os.environ.get("LOQUELA_IDLE_MINUTES", "30"))
SECOND_FACTOR = os.environ.get("LOQUELA_SECOND_FACTOR", "")  # "required" or "optional"; else by where the server is
MFA_ADAPTER = "accounts.sign_in.adapter.SecondFactorAdapter"
MFA_TOTP_ISSUER = "Loquela"
MFA_TOTP_TOLERANCE = 1
MFA_ALLOW_UNVERIFIED_EMAIL = True
# Sign-in throttling counts in the cache, which every web process must share, and which a flood must not empty.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": HOME / "cache",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    }
}
_mail = urlsplit(os.environ.get("LOQUELA_MAIL_URL", ""))  # smtp://user:password@host:587, smtps://… or smtp+plain://…
SENDS_MAIL = bool(_mail.hostname)
EMAIL_USE_SSL, EMAIL_USE_TLS = _mail.scheme == "smtps", _mail.scheme not in ("smtps", "smtp+plain")
EMAIL_HOST, EMAIL_PORT, EMAIL_TIMEOUT = _mail.hostname or "", _mail.port or (465 if EMAIL_USE_SSL else 587), 15
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = unquote(_mail.username or ""), unquote(_mail.password or "")
DEFAULT_FROM_EMAIL = os.environ.get("LOQUELA_MAIL_FROM") or f"loquela@{urlsplit(PUBLIC_URL).hostname or 'localhost'}"
OIDC_NAME = ""
if issuer := os.environ.get("LOQUELA_OIDC_ISSUER"):
    OIDC_NAME = os.environ.get("LOQUELA_OIDC_NAME") or "your institution"
    INSTALLED_APPS += ["allauth.socialaccount", "allauth.socialaccount.providers.openid_connect"]
    SOCIALACCOUNT_ADAPTER = "accounts.sign_in.single_sign_on.Adapter"
    SOCIALACCOUNT_LOGIN_ON_GET = True  # the content security policy lets no form lead to another host
    _client = {
        "provider_id": "oidc",
        "name": OIDC_NAME,
        "client_id": os.environ["LOQUELA_OIDC_CLIENT_ID"],
        "secret": os.environ.get("LOQUELA_OIDC_CLIENT_SECRET", ""),
        "settings": {"server_url": issuer.rstrip("/"), "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_client]}}
if PUBLIC_URL.startswith("https://"):
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    SECURE_SSL_REDIRECT, SECURE_REDIRECT_EXEMPT = True, ["^health$", "^ready$"]
    SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS = 365 * 86_400, True
    SILENCED_SYSTEM_CHECKS = ["security.W021"]  # whether a hospital's name joins the preload list is not ours to say
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    ALLAUTH_TRUSTED_PROXY_COUNT = 1  # else everyone behind the proxy would be throttled as one
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")

# Data

DATABASES: dict[str, Any] = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "loquela.sqlite3"}}
if database_url := os.environ.get("DATABASE_URL"):
    DATABASES["default"] = dj_database_url.parse(database_url, conn_max_age=60, conn_health_checks=True)
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
    }
MADE_AFTER_MIGRATING = "studies_revision"  # with the triggers; where it is missing, migrating was cut short
UNFINISHED_RESTORE = HOME / "restore.unfinished"
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage", "OPTIONS": {"location": HOME / "files"}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if bucket := os.environ.get("LOQUELA_S3_BUCKET"):  # boto3 reads the endpoint and credentials from its own variables
    STORAGES["default"] = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": {"bucket_name": bucket}}
FILE_UPLOAD_HANDLERS = ["studies.storage.upload_handler.NamelessFileHandler"]
DATA_UPLOAD_MAX_MEMORY_SIZE = 20_000_000
DATA_UPLOAD_MAX_NUMBER_FILES = 20_000

# Jobs

JOB_KINDS = KINDS
# Every command calls these first. They check the keys, and finish what a killed process left.
AT_EVERY_START = [
    "accounts.audit.require_own_keys",
    "studies.erasure.replay_ledger",
    "studies.models.files.remove_discarded",
]
# Each worker calls these when it starts, and then now and again.
CHORES = [
    *AT_EVERY_START,
    "studies.importing.ending.expire",
    "studies.storage.revision.tidy",
    "studies.transcription.applying.apply_idle",
]
# These fill the list "Needs attention".
ATTENTION_SOURCES: list[str] = [
    "studies.corrections.doubts.of_study",
    "studies.transcription.doubts.of_transcripts",
    "features.word_lists.undeclared",
]
JOB_STALE_SECONDS = float(os.environ.get("LOQUELA_STALE_SECONDS", "45"))
WORKERS = int(os.environ.get("LOQUELA_WORKERS", "0"))  # 0: one a core
ENCODERS = [name.strip() for name in os.environ.get("LOQUELA_ENCODERS", "").split(",") if name.strip()]
RECOGNISER = os.environ.get("LOQUELA_RECOGNISER") or "small"  # a size of Whisper, a hub name or a folder
CELERY_TASK_IGNORE_RESULT = True
CELERY_ACCEPT_CONTENT = ["json"]
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_REDIRECT_STDOUTS = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_PUBLISH_RETRY = False
if redis_url := os.environ.get("REDIS_URL"):
    CELERY_BROKER_URL = redis_url
    CELERY_TASK_ACKS_LATE = True
    CELERY_WORKER_PREFETCH_MULTIPLIER = 1
else:
    for folder in ("messages", "control"):
        (HOME / "broker" / folder).mkdir(parents=True, exist_ok=True)
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT = "jobs.transport:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(HOME / "broker" / "messages"),
        "data_folder_out": str(HOME / "broker" / "messages"),
        "control_folder": str(HOME / "broker" / "control"),
        "polling_interval": 0.05,
    }
    # Celery's polling loop acknowledges only every two seconds, so any prefetch limit would stall it.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"private": {"()": "jobs.logs.PrivateFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "private"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
