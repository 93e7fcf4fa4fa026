# docker compose up --build --scale worker=2
# docs/running.md explains it. Only the web port is published, and only on loopback.

name: evenhand

x-environment: &environment
  DATABASE_URL: postgresql://casino:${CASINO_DB_PASSWORD:?set it in .env to letters and digits}@postgres:5432/casino
  REDIS_URL: redis://redis:6379/0
  CASINO_DATA: /data
  CASINO_ANCHOR_FOLDER: /anchor
  CASINO_HEARTBEAT_FILE: /tmp/heartbeat
  # Each of these is passed on from .env or the shell, if it is set there.
  AWS_ACCESS_KEY_ID:
  AWS_ENDPOINT_URL:
  AWS_REGION:
  AWS_SECRET_ACCESS_KEY:
  CASINO_ADJUSTMENT_THRESHOLD:
  CASINO_ALERT_EMAILS:
  CASINO_ALLOWED_HOSTS:
  CASINO_ARCHIVE_URL:
  CASINO_BONUS_EXPIRY_SECONDS:
  CASINO_CHECKPOINT_SECONDS:
  CASINO_CLIENT_TIMEOUT:
  CASINO_CORS_ORIGINS:
  CASINO_DB_CONNECTIONS:
  CASINO_DEBUG:
  CASINO_EMAIL_FROM:
  CASINO_FULL_AUDIT_HOURS:
  CASINO_HASH_CHAIN_SPINS:
  CASINO_HOT_DAYS:
  CASINO_HSTS_PRELOAD:
  CASINO_HTTPS:
  CASINO_LOG_FORMAT:
  CASINO_LOG_LEVEL:
  CASINO_MAX_BACKLOG:
  CASINO_METRICS_TOKEN:
  CASINO_PRIVATE_NETWORKS:
  CASINO_PRODUCTION:
  CASINO_PROXIES:
  CASINO_RATE_BETS:
  CASINO_RATE_EXPORTS:
  CASINO_RATE_FAILED_SIGN_INS:
  CASINO_RATE_FAILED_SIGN_INS_IN_ALL:
  CASINO_RATE_LIMITS:
  CASINO_RATE_PUBLIC:
  CASINO_RATE_REGISTRATIONS:
  CASINO_RATE_ROTATIONS:
  CASINO_RATE_SIGN_INS:
  CASINO_RATE_WRONG_TOKENS:
  CASINO_REQUIRE_SECOND_FACTOR:
  CASINO_SECOND_APPROVAL:
  CASINO_SECRET_KEY:
  CASINO_SEED_KEYS:
  CASINO_SENTRY_DSN:
  CASINO_SESSION_HOURS:
  CASINO_SESSION_IDLE_SECONDS:
  CASINO_SIGNING_KEY:
  CASINO_SIMULATED_ROUNDS:
  CASINO_SMTP_URL:
  CASINO_STREAMS_PER_ADDRESS:
  CASINO_TRUSTED_KEYS:
  CASINO_TRUSTED_CHAINS:
  CASINO_WEB_PROCESSES:
  CASINO_WEB_THREADS:
  SENTRY_ENVIRONMENT:

x-role: &role
  build: .
  environment: *environment
  volumes:
    - secrets:/data
    # In .env, CASINO_ANCHOR_FOLDER names a folder on the host to mount in place of the volume.
    - ${CASINO_ANCHOR_FOLDER:-anchor}:/anchor
  restart: unless-stopped
  depends_on:
    setup:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

# Beat touches this file whenever it reaches Redis, and a worker with each message that it takes, or while it plays on without Redis.
x-heartbeat: &heartbeat
  test: ["CMD-SHELL", "find \"$$CASINO_HEARTBEAT_FILE\" -mmin -2 | grep -q ."]
  interval: 15s
  start_period: 30s

services:
  postgres:
    image: postgres:18
    environment:
      POSTGRES_DB: casino
      POSTGRES_USER: casino_owner
      POSTGRES_PASSWORD: ${CASINO_DB_OWNER_PASSWORD:?set it in .env to letters and digits}
    # Parallel queries share memory through /dev/shm, and fail when Docker's default of 64 MB runs out.
    shm_size: 1gb
    volumes:
      - postgres:/var/lib/postgresql
    restart: unless-stopped
    healthcheck:
      # Over TCP, because the image's first, temporary server answers on its socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--port", "5432", "--username", "casino_owner"]
      interval: 2s
      retries: 60

  redis:
    image: redis:8
    # It holds only hints, so it needs no volume.
    command: ["redis-server", "--port", "6379", "--save", ""]
    restart: unless-stopped
    healthcheck:
      test: ["CMD", "redis-cli", "-p", "6379", "ping"]
      interval: 2s
      retries: 30

  setup:
    <<: *role
    # Version 0.1.0 stored the anchor beside the secrets.
    command: ["sh", "-c", "find /data -maxdepth 1 -name 'anchor-*.json' -exec mv {} /anchor ';' && exec casino setup"]
    environment:
      <<: *environment
      DATABASE_OWNER_URL: postgresql://casino_owner:${CASINO_DB_OWNER_PASSWORD:?set it in .env to letters and digits}@postgres:5432/casino
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *role
    command: ["casino", "web", "--host", "0.0.0.0", "--port", "8000"]
    ports:
      - 127.0.0.1:${CASINO_PORT:-8000}:8000
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/readyz?exclude=redis', timeout=5)"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *role
    command: ["casino", "worker"]
    healthcheck: *heartbeat

  beat:
    <<: *role
    command: ["casino", "beat"]
    healthcheck: *heartbeat

volumes:
  postgres:
  # The generated secrets. Without them the seeds in the database cannot be read, so back both up together.
  secrets:
  # The latest checkpoint's hash and the mark of the latest commit, which show when the database has lost history.
  anchor:
