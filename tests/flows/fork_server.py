"""Runs `sparring` commands in forks of a process that has made their imports. See the fixture `fork`.

Its standard input is a socket. Each byte there comes with three descriptors: a command's standard output, its standard
error, and a channel. The channel brings one line of JSON with the command, and takes its process id and its status.
"""

import gc
import importlib
import json
import os
import signal
import socket
import sys

from sparring.cli.main import main
from sparring.infra.garbage import collect_less_often
from sparring.infra.prefect_settings import import_prefect
from sparring.infra.tracking.store import import_mlflow

MODULES = (
    "sparring.cli.running",
    "sparring.flows.deployable",
    "sparring.flows.recorded",
    "sparring.charts.standings",
    "sparring.charts.training",
    "mlflow.store.tracking.sqlalchemy_store",
    "mlflow.store.model_registry.sqlalchemy_store",
    "scipy.optimize",
)


def import_everything():
    from numba.core.registry import cpu_target

    collect_less_often()
    import_prefect()
    import_mlflow()
    for module in MODULES:
        importlib.import_module(module)
    cpu_target.target_context.refresh()  # loading the first kernel would do this
    gc.freeze()


def wait_for_a_command():
    """Return in a new process for each command, with its descriptors. The server ends when its socket is closed."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nobody waits for those processes
    with socket.socket(fileno=os.dup(0)) as requests:
        while descriptors := socket.recv_fds(requests, 1, 3)[1]:
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return descriptors
            for descriptor in descriptors:
                os.close(descriptor)
    os._exit(0)


def become_the_command(out, err, channel):
    """Return in one more fork, whose parent stays to report its status."""
    with socket.socket(fileno=channel) as test, test.makefile() as lines:
        command = json.loads(lines.readline())
        if child := os.fork():
            os.close(out)
            os.close(err)
            try:
                test.sendall(f"{child}\n".encode())
                test.sendall(f"{os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])}\n".encode())
            finally:
                os._exit(0)
    for stream, descriptor in enumerate((os.open(os.devnull, os.O_RDONLY), out, err)):
        os.dup2(descriptor, stream)
        os.close(descriptor)
    os.chdir(command["folder"])
    os.environ.update(command["environment"])
    sys.argv = ["sparring", *command["arguments"]]


if __name__ == "__main__":
    import_everything()
    become_the_command(*wait_for_a_command())
    main()
