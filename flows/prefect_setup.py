"""Settings that Prefect reads when it is first imported."""

import importlib
import os
import sys

from ..infra.privacy import private_settings
from ..infra.workspace import Workspace


def import_prefect(workspace: Workspace) -> None:
    if "prefect" in sys.modules:
        return
    os.environ.update(private_settings(), PREFECT_HOME=str(workspace.prefect))
    # Logs still reach Prefect's UI. The terminal has the progress bar.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    importlib.import_module("prefect")
