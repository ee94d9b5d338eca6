# Two gateways on one Valkey, behind nginx. See docs/guides/scale.md.
name: paperclip-cluster

x-gateway: &gateway
  build:
    context: ../..
    dockerfile: examples/cluster/Dockerfile
  environment:
    JWT_SECRET: ${JWT_SECRET:?set it to 32 or more random characters}
    UPLOADS_PATH: /uploads
  volumes:
    - uploads:/uploads
  init: true
  restart: unless-stopped
  stop_grace_period: 25s # shutdown_grace_ms, and 15 s more
  depends_on:
    valkey: { condition: service_healthy }

services:
  gateway-1: *gateway
  gateway-2: *gateway

  # It has no password, so it is not published.
  valkey:
    image: valkey/valkey:9
    command: >-
      valkey-server --protected-mode no
      --appendonly yes --appendfsync always --maxmemory-policy noeviction
    restart: unless-stopped
    volumes:
      - runs:/data
    healthcheck:
      test: valkey-cli ping | grep -q PONG
      interval: 2s
      start_period: 1m

  nginx:
    image: nginx:stable
    restart: unless-stopped
    ports:
      - 127.0.0.1:${PORT:-8000}:8080
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
    # nginx looks the gateways' addresses up once, so it restarts when they are made anew.
    depends_on:
      gateway-1: { condition: service_healthy, restart: true }
      gateway-2: { condition: service_healthy, restart: true }

volumes:
  runs:
  uploads:
