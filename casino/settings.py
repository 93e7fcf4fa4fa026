"""Settings, read from the environment alone. Importing them creates and starts nothing.

docs/settings.md describes each variable. The `casino` command fills in those left unset from the data folder.
"""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any

from corsheaders.defaults import default_headers
from django.conf import global_settings

from casino import environment as env
from casino.core import networks
from casino.core.connections import Connection
from casino.core.redis_address import RedisAddress

PRODUCT = "Evenhand"

# Secrets and hosts

SECRET_KEY = os.environ.get("CASINO_SECRET_KEY", "")
SEED_KEYS = env.items("CASINO_SEED_KEYS")
SIGNING_KEY = os.environ.get("CASINO_SIGNING_KEY", "")
TRUSTED_KEYS = env.digests("CASINO_TRUSTED_KEYS", "public keys")
TRUSTED_CHAINS = env.digests("CASINO_TRUSTED_CHAINS", "chains' hashes")
DEBUG = env.flag("CASINO_DEBUG")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.items("CASINO_ALLOWED_HOSTS")]

METRICS_TOKEN = os.environ.get("CASINO_METRICS_TOKEN", "")

PRODUCTION = env.flag("CASINO_PRODUCTION")
if PRODUCTION:
    env.require_for_production(
        {"CASINO_SECRET_KEY": [SECRET_KEY], "CASINO_SEED_KEYS": SEED_KEYS, "CASINO_SIGNING_KEY": [SIGNING_KEY]}
    )
    SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_HSTS_SECONDS = 365 * 86400
    SECURE_HSTS_PRELOAD = env.flag("CASINO_HSTS_PRELOAD")
    SILENCED_SYSTEM_CHECKS = ["security.W021"]  # preloading binds a whole domain for years, so it is its owner's choice

_BEHIND_PROXY = PRODUCTION or env.flag("CASINO_HTTPS")
if _BEHIND_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
PROXIES = env.number("CASINO_PROXIES", int(_BEHIND_PROXY), least=0, most=16)

RATE_LIMITS = env.flag("CASINO_RATE_LIMITS", default=True)
RATES = {
    "sign-ins": env.rate("CASINO_RATE_SIGN_INS", "30/minute"),
    "failed sign-ins": env.rate("CASINO_RATE_FAILED_SIGN_INS", "10/minute"),
    "failed sign-ins from anywhere": env.rate("CASINO_RATE_FAILED_SIGN_INS_IN_ALL", "100/minute"),
    "wrong tokens": env.rate("CASINO_RATE_WRONG_TOKENS", "120/minute"),
    "registrations": env.rate("CASINO_RATE_REGISTRATIONS", "30/hour"),
    "requests to public routes": env.rate("CASINO_RATE_PUBLIC", "1200/minute"),
    "bets": env.rate("CASINO_RATE_BETS", "600/minute"),
    "seed rotations": env.rate("CASINO_RATE_ROTATIONS", "60/minute"),
    "exports": env.rate("CASINO_RATE_EXPORTS", "10/minute"),
}

CORS_URLS_REGEX = r"^/api/"
CORS_ALLOWED_ORIGINS = env.origins("CASINO_CORS_ORIGINS")
CORS_ALLOW_HEADERS = (*default_headers, "idempotency-key", "prefer", "x-request-id")
CORS_EXPOSE_HEADERS = ("allow", "location", "retry-after", "www-authenticate", "x-request-id")

PRIVATE_NETWORKS = networks.parse(env.items("CASINO_PRIVATE_NETWORKS"))

# Play

SESSION_LIFETIME = timedelta(hours=env.number("CASINO_SESSION_HOURS", 24 * 7, most=24 * 365))
SESSION_IDLE = timedelta(seconds=env.number("CASINO_SESSION_IDLE_SECONDS", 12 * 3600, most=365 * 86400))
BONUS_EXPIRY = timedelta(seconds=env.number("CASINO_BONUS_EXPIRY_SECONDS", 7 * 86400, most=365 * 86400))
WEB_PROCESSES = env.number("CASINO_WEB_PROCESSES", 2 if (os.cpu_count() or 1) >= 4 else 1, most=256)
WEB_THREADS = env.number("CASINO_WEB_THREADS", 128, least=4, most=1024)
MOST_BACKLOG = env.number("CASINO_MAX_BACKLOG", 2000, most=10**6)
CLIENT_TIMEOUT = env.number("CASINO_CLIENT_TIMEOUT", 15, least=1, most=600)  # seconds, to send or to read
STREAMS_PER_ADDRESS = env.number("CASINO_STREAMS_PER_ADDRESS", 500, most=10**6)
HEARTBEAT_FILE = os.environ.get("CASINO_HEARTBEAT_FILE", "")

# Audit

ANCHOR_FOLDER = os.environ.get("CASINO_ANCHOR_FOLDER", "")
CHECKPOINT_INTERVAL = timedelta(seconds=env.number("CASINO_CHECKPOINT_SECONDS", 60, most=86400))
FULL_AUDIT_INTERVAL = timedelta(hours=env.number("CASINO_FULL_AUDIT_HOURS", 24, most=24 * 3650))
SIMULATED_ROUNDS = env.number("CASINO_SIMULATED_ROUNDS", 200_000, least=1000, most=10**9)
HASH_CHAIN_SPINS = env.number("CASINO_HASH_CHAIN_SPINS", 1_000_000, least=1, most=1_000_000)
SECOND_APPROVAL = env.flag("CASINO_SECOND_APPROVAL", default=True)
ADJUSTMENT_THRESHOLD = env.number("CASINO_ADJUSTMENT_THRESHOLD", 10_000, least=0, most=2**53)

ALERT_EMAILS = env.addresses("CASINO_ALERT_EMAILS")
[DEFAULT_FROM_EMAIL, *_] = env.addresses("CASINO_EMAIL_FROM") or ["evenhand@localhost"]
EMAIL_HOST, EMAIL_PORT, EMAIL_HOST_USER, EMAIL_HOST_PASSWORD, EMAIL_USE_TLS, EMAIL_USE_SSL = env.smtp("CASINO_SMTP_URL")
EMAIL_TIMEOUT = 5

# The archive

ARCHIVE_URL = env.archive_url("CASINO_ARCHIVE_URL")
HOT_WINDOW = timedelta(days=env.number("CASINO_HOT_DAYS", 90, least=35, most=36_500))

# PostgreSQL

DATABASES: dict[str, dict[str, Any]] = {
    "default": env.database(
        "DATABASE_URL",
        keepalives_idle=10,
        keepalives_interval=2,
        tcp_user_timeout=15_000,
        pool={
            "connection_class": Connection,
            "min_size": 1,
            "max_size": env.number("CASINO_DB_CONNECTIONS", 4, most=1024),
            "timeout": 1.5,
            "max_waiting": WEB_THREADS,
            "reconnect_timeout": 2,
        },
    )
}
if os.environ.get("DATABASE_OWNER_URL"):
    DATABASES["owner"] = env.database("DATABASE_OWNER_URL")

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Redis and Celery

REDIS = RedisAddress.parse(os.environ.get("REDIS_URL") or "redis://localhost")

# Django

INSTALLED_APPS = [
    "casino.backoffice",  # first, so that its templates win
    "unfold.apps.BasicAppConfig",
    "casino.backoffice.apps.SiteConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "corsheaders",
    "django_otp",
    "django_otp.plugins.otp_totp",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "casino.api",
    "casino.archive",
    "casino.client",
    "casino.core",
    "casino.integrations",
    "casino.runtime",
    "casino.players",
    "games.books",
    "games.conformance",
    "games.jackpots",
    "games.rounds",
    "games.rules",
    "games.seeds",
    "games.tables",
    "ledger",
    "verification",
]

MIDDLEWARE = [
    "casino.api.middleware.route",
    "corsheaders.middleware.CorsMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "casino.client.policy.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "casino.backoffice.submissions.SubmissionGuard",  # outside those that set cookies, which it must keep
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "casino.backoffice.middleware.PlainFailures",
]

ROOT_URLCONF = "casino.urls"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [Path(__file__).parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

# Static files are served from the installed packages, so there is no step to collect them.
STATIC_URL = "/static/"
STATICFILES_FINDERS = [*global_settings.STATICFILES_FINDERS, "casino.client.game_files.GameFinder"]
WHITENOISE_USE_FINDERS = True

# Browsers share cookies between ports, so servers side by side on one host need their own names.
SESSION_COOKIE_NAME = env.cookie_name("staff", SECRET_KEY)
SESSION_COOKIE_AGE = 12 * 3600

PASSWORD_RESET_TIMEOUT = 24 * 3600  # of the link that support gives to a player
PASSWORD_HASHERS = ["casino.core.passwords.Hasher"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
REQUIRE_SECOND_FACTOR = env.flag("CASINO_REQUIRE_SECOND_FACTOR", default=PRODUCTION)
CSRF_FAILURE_VIEW = "casino.backoffice.sign_in.csrf_failure"
OTP_TOTP_ISSUER = PRODUCT
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"

TIME_ZONE = "UTC"
LANGUAGES = [("en", "English"), ("pt-br", "Português (Brasil)")]  # of the client and the rules pages
FORMAT_MODULE_PATH = "casino.backoffice.formats"

# Logs

SENTRY_DSN = env.sentry_dsn("CASINO_SENTRY_DSN")
MASKED_IN_LOGS = [
    *(SECRET_KEY, *SEED_KEYS, SIGNING_KEY, METRICS_TOKEN, EMAIL_HOST_PASSWORD, *REDIS.passwords),
    *(str(database["PASSWORD"]) for database in DATABASES.values()),
    os.environ.get("AWS_SECRET_ACCESS_KEY", ""),
]

_LOG_LEVEL = env.one_of("CASINO_LOG_LEVEL", "info", "warning", "error").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "casino.core.logs.Plain"}, "json": {"()": "casino.core.logs.Json"}},
    "filters": {
        "faults": {"()": "casino.core.logs.FaultsOnly"},
        "outages": {"()": "casino.core.logs.BrokerOutageAsWarning"},
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": env.one_of("CASINO_LOG_FORMAT", "json", "plain"),
            "filters": ["outages"],
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": _LOG_LEVEL} for name in ("casino", "games", "verification")},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"filters": ["faults"]},
        "django.security": {"level": "CRITICAL"},  # the client is told; a traceback adds nothing
        "kombu.transport.virtual.base": {"level": "ERROR"},  # it warns of a message that arrives as a worker stops
        "psycopg.pool": {"level": "ERROR"},
    },
}

# REST

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["casino.api.authentication.PlayerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": [],  # one that is added here applies to every route, bets and actions included
    "DEFAULT_THROTTLE_CLASSES": ["casino.api.policies.ScopedThrottle"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "casino.api.request_parsing.AlwaysJson",
    "DEFAULT_PARSER_CLASSES": ["casino.api.request_parsing.StrictJsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["casino.api.renderers.StructRenderer"],
    "DEFAULT_PAGINATION_CLASS": "casino.api.pagination.KeyPagination",
    "EXCEPTION_HANDLER": "casino.api.problems.exception_handler",
    "DEFAULT_SCHEMA_CLASS": "casino.api.openapi.Schema",
    "UNAUTHENTICATED_USER": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": f"{PRODUCT} API",
    "VERSION": "1",
    "DESCRIPTION": (
        "Provably fair games for virtual coins. Amounts are integers of a currency's smallest unit. "
        "Errors are problem documents (RFC 9457) with a stable `code`, and a refused request changes nothing."
    ),
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "POSTPROCESSING_HOOKS": ["casino.api.openapi.with_installed_games", "casino.api.openapi.for_generators"],
    "SORT_OPERATIONS": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": f"{STATIC_URL}client/icon.svg",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}

# Admin

UNFOLD = {
    "SITE_TITLE": PRODUCT,
    "SITE_HEADER": PRODUCT,
    "SITE_SYMBOL": "balance",
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": f"{STATIC_URL}client/icon.svg"}],
    "SHOW_HISTORY": False,
    "STYLES": [f"{STATIC_URL}backoffice/pages.css"],
    "SCRIPTS": [f"{STATIC_URL}backoffice/forms.js"],
    "ACCOUNT": {
        "navigation": [
            {"title": "Change password", "link": "/admin/password_change/"},
            {"title": "Second factor", "link": "/admin/second-factor/"},
        ]
    },
    "SIDEBAR": {"navigation": "casino.backoffice.navigation.sidebar"},
}
