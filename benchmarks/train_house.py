"""Train the agents that come with Sparring from examples/house: `python -m benchmarks.train_house [NAME]...`."""

import shutil
import sys
from pathlib import Path

from sparring.flows.jobs.runner import Watcher
from sparring.flows.jobs.spec_files import read_spec_file
from sparring.flows.launch import run_unrecorded
from sparring.infra.checkpoints import SHIPPED, CheckpointStore
from sparring.infra.tensor_files import write_tensors

SPECS = Path(__file__).parents[1] / "examples" / "house"


def ship(store: CheckpointStore, name: str) -> None:
    """Put a store's best checkpoint among the house's agents, without its state or its run."""
    best = store.best()
    folder = SHIPPED / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    digest = write_tensors((folder / "000001.weights.safetensors").open("wb"), store.tensors(best.step))
    apart = {"rows": {}, "run_id": None, "mlflow_run_id": None, "is_large": False, "sha256": {"weights": digest}}
    alone = best.model_copy(update={"name": name, "step": 1, "best": 1} | apart)
    (folder / "000001.json").write_text(alone.model_dump_json(indent=1) + "\n")
    print(name, {metric: round(figure.value, 4) for metric, figure in best.figures.items()}, flush=True)


def main(*names: str) -> None:
    """Train and ship the agents of these names, or all of them."""
    for path in sorted(SPECS.glob("*.toml")):
        if not names or path.stem in names:
            job = read_spec_file(path)[0].build(0)
            run_unrecorded(job, Watcher())
            ship(job.stores[0], f"house_{path.stem}")


if __name__ == "__main__":
    main(*sys.argv[1:])
