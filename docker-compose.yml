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
    VALAB_URL: ${VALAB_URL:-}
  volumes:
    - data:/data
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  web:
    <<: *valab
    command: [serve, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:8000:8000
  prepare:
    <<: *valab
    command: [worker, --queue, prepare]
  train:
    <<: *valab
    command: [worker, --queue, train]
  sweeper:
    <<: *valab
    command: [sweep]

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
