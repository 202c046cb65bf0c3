# Put LOQUELA_DOMAIN, POSTGRES_PASSWORD and REDIS_PASSWORD in docker/.env; docs/operations.md says how.
name: loquela

x-loquela: &loquela
  image: loquela
  pull_policy: never # the image is built here, by `web`
  init: true
  restart: unless-stopped
  env_file: [{ path: .env, required: false }] # any further setting
  environment:
    LOQUELA_URL: https://${LOQUELA_DOMAIN:?set LOQUELA_DOMAIN}
    DATABASE_URL: postgres://loquela:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@postgres/loquela
    REDIS_URL: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD}@redis/0
  volumes: [home:/data]
  networks: [inner]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      LOQUELA_DOMAIN: ${LOQUELA_DOMAIN}
      LOQUELA_TLS: ${LOQUELA_TLS:-internal}
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    networks: [outer, inner]
    depends_on:
      web: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:2019/config/"]

  web:
    <<: *loquela
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        LANGUAGES: ${LOQUELA_LANGUAGES:-en es pt}
        RECOGNISER: ${LOQUELA_RECOGNISER:-small}
    volumes: [home:/data, backups:/backups]
    command: [serve, --host, 0.0.0.0, --port, "8000", --no-worker]
    networks: [outer, inner] # outer: for mail and single sign-on, if they are used
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/ready')"]
      start_period: 60s

  worker: # every worker also sweeps for stale jobs, so there is no separate scheduler
    <<: *loquela
    command: [worker]
    healthcheck:
      test: [CMD, loquela, worker, --check]
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: loquela
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    networks: [inner]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, loquela]
      interval: 5s

  redis: # holds only wake-up calls, so it keeps nothing on disk
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    networks: [inner]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

networks:
  outer:
  inner:
    internal: true

volumes:
  home:
  backups:
  database:
  certificates:
