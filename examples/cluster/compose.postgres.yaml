# The cluster of compose.yaml, on PostgreSQL in place of Valkey. See docs/guides/scale.md.
name: paperclip-cluster-postgres

x-gateway: &gateway
  build:
    context: ../..
    dockerfile: examples/cluster/Dockerfile
  environment:
    JWT_SECRET: ${JWT_SECRET:?set it to 32 or more random characters}
    UPLOADS_PATH: /uploads
    STORE_TYPE: postgres
    STORE_URL: postgres://paperclip:${POSTGRES_PASSWORD:?set it to random letters and digits}@postgres/paperclip
  volumes:
    - uploads:/uploads
  init: true
  restart: unless-stopped
  stop_grace_period: 25s # shutdown_grace_ms, and 15 s more
  depends_on:
    postgres: { condition: service_healthy }

services:
  gateway-1: *gateway
  gateway-2: *gateway

  # The image makes this user a superuser, which the gateways do not need.
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: paperclip
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    restart: unless-stopped
    volumes:
      - runs:/var/lib/postgresql/data
    # By TCP, since the server that sets a new volume up listens only on its socket.
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username paperclip
      interval: 2s
      start_period: 1m

  nginx:
    extends: { file: compose.yaml, service: nginx }

volumes:
  runs:
  uploads:
