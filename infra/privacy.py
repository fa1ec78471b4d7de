"""Turning off the telemetry of Prefect, MLflow and Streamlit."""

import os

_SILENT = {
    "DO_NOT_TRACK": "true",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "false",
}


def private_settings() -> dict[str, str]:
    """Return the variables that turn telemetry off, unless the user has set them, and keep loopback off proxies."""
    bypass = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "").split(",")
    settings = {name: os.environ.get(name, value) for name, value in _SILENT.items()}
    settings["no_proxy"] = ",".join(host for host in dict.fromkeys([*bypass, "127.0.0.1"]) if host)
    return settings


def keep_private() -> None:
    """Turn telemetry off in this process. Call it before Prefect or MLflow is imported."""
    os.environ.update(private_settings())
