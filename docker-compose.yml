# See docs/server.md. Put POSTGRES_PASSWORD, and VALAB_URL if others will connect, in .env.
name: valab

x-valab: &valab
  build: .
  init: true
  restart: unless-stopped
  environment:
    VALAB_DATABASE_URL: postgres://valab@postgres/valab
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    VALAB_BROKER_URL: redis://redis:6379/0
    # These are passed on only if .env or the shell sets them.
    VALAB_URL:
    VALAB_SECRET_KEY:
    VALAB_EMAIL_URL:
    VALAB_EMAIL_FROM:
    VALAB_STORAGE_URL:
    VALAB_STORAGE_ACCESS_KEY:
    VALAB_STORAGE_SECRET_KEY:
    VALAB_STORAGE_REGION:
    VALAB_JOB_THREADS:
    VALAB_SPREAD_S:
    VALAB_CACHE_GB:
    VALAB_LEASE_S:
  volumes:
    - data:/data
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-checks: &checks
  interval: 30s
  timeout: 20s
  start_period: 60s

services:
  web:
    <<: *valab
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      <<: *checks
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/healthz")
  prepare:
    <<: *valab
    command: [worker, --queue, prepare]
    healthcheck: &worker-check
      <<: *checks
      test: [CMD, valab, health, worker]
  train:
    <<: *valab
    command: [worker, --queue, train]
    healthcheck: *worker-check
  sweeper:
    <<: *valab
    command: [sweep]
    healthcheck:
      <<: *checks
      test: [CMD, valab, health, sweeper]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: valab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, valab]
      interval: 5s
  redis:
    image: redis:7
    restart: unless-stopped
    # The database owns the jobs, so Redis needs to remember nothing.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
