# One image for every service of compose.yaml but PostgreSQL. Build it from the repository's root.
FROM python:3.11-slim
# --sandbox needs these, and also the container options in docs/sandbox.md.
RUN apt-get update && apt-get install --yes --no-install-recommends bubblewrap libseccomp2 \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home sparring && install -d -o sparring -m 700 /data
COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[dask]" "psycopg2-binary>=2.9,<3"
USER sparring
WORKDIR /data
ENV SPARRING_WORKSPACE=/data/workspace \
    DO_NOT_TRACK=true \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI= \
    STREAMLIT_BROWSER_GATHER_USAGE_STATS=false
