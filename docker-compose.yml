# docker compose up                                the demo
# RECO_PROJECT=/path/to/folder docker compose up   your own: a folder with reco.toml and the data
# Your own project's volumes are apart from the demo's, so nothing made up is ever served there.
name: reco${RECO_PROJECT:+-own}

x-server: &server
  init: true
  restart: unless-stopped
  # No address holds a secret, and only our own database is offered its password.
  entrypoint:
    - sh
    - -ec
    - |
      test -s ~/.pgpass || (umask 077; echo "postgres:5432:*:reco:$$(cat /secrets/database)" > ~/.pgpass)
      export RECO_API_KEY="$$(cat /secrets/api-key)"
      export PREFECT_API_AUTH_STRING="reco:$$(cat /secrets/prefect)"
      export PREFECT_SERVER_API_AUTH_STRING="$$PREFECT_API_AUTH_STRING"
      exec "$$@"
    - entrypoint

x-reco: &reco
  build:
    context: .
    dockerfile: docker/Dockerfile

x-project: &project
  <<: [*server, *reco]
  working_dir: /project
  volumes:
    - ${RECO_PROJECT:-./docker/demo}:/project
    - state:/project/.reco
    - secrets:/secrets:ro
  stop_grace_period: 30s

x-addresses: &addresses
  MLFLOW_TRACKING_URI: http://mlflow:5000
  PREFECT_API_URL: http://prefect:4200/api
  RECO_DATABASE_URL: postgresql://reco@postgres:5432/reco
  NUMBA_CACHE_DIR: /project/.reco/kernels

x-health: &health
  interval: 10s
  start_period: 5m

services:
  secrets:
    <<: *reco
    command:
      - sh
      - -ec
      - |
        for name in database prefect api-key; do
          test -s /secrets/$$name || python -c "import secrets; print(secrets.token_hex(24))" > /secrets/$$name
        done
    volumes:
      - secrets:/secrets

  postgres:
    image: postgres:17.6-bookworm
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: reco
      POSTGRES_PASSWORD_FILE: /secrets/database
    volumes:
      - postgres:/var/lib/postgresql/data
      - secrets:/secrets:ro
      - ./docker/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      <<: *health
      # By TCP, which stays closed until the databases are made.
      test: [CMD, pg_isready, --dbname, "postgresql://reco@127.0.0.1:5432/reco"]

  mlflow:
    <<: *server
    build:
      context: .
      dockerfile: mlflow/Dockerfile
    # A newer MLflow refuses an older one's tables until they are migrated.
    command: [sh, -ec, 'mlflow db upgrade "$$MLFLOW_BACKEND_STORE_URI"; exec mlflow server']
    env_file: mlflow/server.env
    ports: ["127.0.0.1:5000:5000"]
    volumes:
      - artifacts:/artifacts
      - secrets:/secrets:ro
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, &ask "import sys, urllib.request as web; web.urlopen(sys.argv[1])", "http://127.0.0.1:5000/health"]

  prefect:
    <<: [*server, *reco]
    command: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://reco@postgres:5432/prefect
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/reco/pages
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
      PREFECT_SERVER_ANALYTICS_ENABLED: "false"
      DO_NOT_TRACK: "1"
    ports: ["127.0.0.1:4200:4200"]
    volumes:
      - secrets:/secrets:ro
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, *ask, "http://127.0.0.1:4200/api/health"]

  runner:
    <<: *project
    # A first run that fails must not keep the schedules from starting.
    command:
      - sh
      - -c
      - |
        if [ "$$OWN_PROJECT" ]; then reco run & else reco demo & fi
        trap 'kill $$!; wait; exit' TERM
        wait
        exec reco schedule
    environment:
      <<: *addresses
      OWN_PROJECT: ${RECO_PROJECT:+yes}
      PREFECT_RUNNER_SERVER_ENABLE: "true"
      PREFECT_RUNNER_SERVER_HOST: 127.0.0.1
      PREFECT_RUNNER_SERVER_PORT: "8080"
    depends_on:
      mlflow: { condition: service_healthy }
      prefect: { condition: service_healthy }
    healthcheck:
      <<: *health
      start_period: 1h # It answers once the first run has ended.
      test: [CMD, python, -c, *ask, "http://127.0.0.1:8080/health"]

  api:
    <<: *project
    command: [reco, serve, --host, 0.0.0.0, --port, "8000"]
    environment: *addresses
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      mlflow: { condition: service_healthy }
    healthcheck:
      <<: *health
      start_period: 1h # It is ready once there is a champion.
      test: [CMD, python, -c, *ask, "http://127.0.0.1:8000/readyz"]

volumes:
  artifacts:
  postgres:
  secrets:
  state:
