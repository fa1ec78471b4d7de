# A lab's servers. Set SPARRING_PASSWORD (letters and digits), then: docker compose up --build --detach
# Ports are published on the host's loopback only. Dask and PostgreSQL are not published at all.
name: sparring

x-sparring: &sparring
  build: { context: ../.., dockerfile: infra/deploy/Dockerfile }
  restart: unless-stopped
  init: true

x-client: &client
  <<: *sparring
  environment:
    PREFECT_API_URL: http://prefect:4200/api
    PREFECT_API_AUTH_STRING: sparring:${SPARRING_PASSWORD:?set SPARRING_PASSWORD}
    MLFLOW_TRACKING_URI: http://mlflow:5000
    SPARRING_PREFECT_UI: http://127.0.0.1:4200
    SPARRING_MLFLOW_UI: http://127.0.0.1:5000
    SPARRING_DASHBOARD_UI: http://127.0.0.1:8501
  volumes: ["workspace:/data"]
  depends_on:
    prefect: { condition: service_healthy }
    mlflow: { condition: service_healthy }

x-patient: &patient { interval: 5s, retries: 60 }

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment: { POSTGRES_USER: sparring, POSTGRES_PASSWORD: "${SPARRING_PASSWORD}" }
    volumes: ["postgres:/var/lib/postgresql/data", "./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro"]
    healthcheck: { <<: *patient, test: [CMD, pg_isready, --host=127.0.0.1, --username=sparring] }

  prefect:
    <<: *sparring
    command: prefect server start --host 0.0.0.0 --port 4200
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://sparring:${SPARRING_PASSWORD}@postgres/prefect
      PREFECT_SERVER_API_AUTH_STRING: sparring:${SPARRING_PASSWORD}
      PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /tmp/ui
    ports: ["127.0.0.1:4200:4200"]
    depends_on: { postgres: { condition: service_healthy } }
    healthcheck:
      <<: *patient
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:4200/api/health').raise_for_status()"]

  mlflow:
    <<: *sparring
    command: mlflow server --host 0.0.0.0 --port 5000 --workers 1 --artifacts-destination /data/artifacts
    environment:
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://sparring:${SPARRING_PASSWORD}@postgres/mlflow
      MLFLOW_SERVER_ALLOWED_HOSTS: mlflow:5000,127.0.0.1:5000,localhost:5000
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    volumes: ["artifacts:/data"]
    ports: ["127.0.0.1:5000:5000"]
    depends_on: { postgres: { condition: service_healthy } }
    healthcheck:
      <<: *patient
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:5000/health').raise_for_status()"]

  dask:
    <<: *sparring
    command: dask scheduler --host 0.0.0.0 --port 8786 --no-dashboard --dashboard-address 127.0.0.1:0

  worker:
    <<: *sparring
    command: dask worker tcp://dask:8786 --interface eth0 --nthreads 1 --no-dashboard --dashboard-address 127.0.0.1:0
    deploy: { replicas: 2 }
    depends_on: [dask]

  runner: # Prefect's process worker, which runs the schedules and the queued jobs
    <<: *client
    command: sparring up --foreground --no-dashboard
    stop_grace_period: 1m

  dashboard: # For its welcome message, Streamlit would ask the internet for this machine's address
    <<: *client
    command: >
      streamlit run /src/dashboards/entry.py --server.address 0.0.0.0 --server.headless true
      --server.allowedHosts 127.0.0.1 --server.allowedHosts localhost --runner.postScriptGC false
      --logger.hideWelcomeMessage true
    ports: ["127.0.0.1:8501:8501"]

volumes: { postgres: {}, artifacts: {}, workspace: {} }
