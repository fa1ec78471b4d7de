"""The checkpoints of a learner that lends its state, which is never copied. A small one stands in for a solver."""

import gc
import hashlib
import io
import tracemalloc
import weakref
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
import pytest
import safetensors.numpy

from sparring.agents.learning.context import Plan
from sparring.agents.learning.fitting import footprint_of
from sparring.agents.learning.method import method_class_for
from sparring.agents.learning.trained import TrainedAgent
from sparring.engine import InputError, make_game
from sparring.flows.jobs.resources import disk_needed
from sparring.flows.jobs.runner import Runner, Watcher
from sparring.flows.jobs.training import Budget, Training, Trial
from sparring.infra.checkpoints import CheckpointStore
from sparring.infra.damage import DamageWarning
from sparring.infra.memory_store import MemoryStore
from sparring.infra.tensor_files import is_whole, read_tensors, write_tensors
from sparring.infra.workspace import writing_atomically

GAME = make_game("kuhn_poker")
SMALL = 1000
LARGE = 2**22
"""With this many cells, the weights are large enough to be mapped."""


class Sizes(NamedTuple):
    memory: int
    state: int
    weights: int
    interim_weights: int


class Table(TrainedAgent):
    name: ClassVar[str] = "table"

    def fitted(self, game, weights):
        return weights

    def new_policy(self, game):
        return None

    def new_player(self, game):
        raise NotImplementedError


class Lender:
    uses_encoding = False
    tests = ()
    lends_state = True
    alive: ClassVar = weakref.WeakSet()

    def __init__(self, cells: int = SMALL):
        self.cells = cells

    def footprint(self, game, threads):
        return Sizes(8 * self.cells, 8 * self.cells, 4 * self.cells, 40)

    def agent(self, env):
        return Table()

    def start(self, env, rng):
        self.alive.add(self)
        self.tables = None

    def step(self, env, rng):
        self.tables = self.tables or {name: np.zeros(self.cells, np.float32) for name in ("regret", "average")}
        self.tables["regret"] += rng.random()
        self.tables["average"] += self.tables["regret"]
        return {"first": self.tables["average"][0]}

    def state(self):
        return self.tables

    def load(self, state):
        self.tables = state

    def weights(self):
        return {"average": self.tables["average"]}

    def interim_weights(self):
        return {"average": self.tables["average"][:10]}


def trial_of(cells=SMALL, before=0, ends_small=False):
    plan = Plan(GAME, method_class_for(Lender, "lender", is_built_in=True).from_arguments({"cells": cells}), seed=1)
    return Trial("", plan, {}, before, [], footprint_of(plan), ends_small)


def train(store, steps, runner=None, **options):
    Training(trial_of(**options), store, runner or Runner(1, Watcher()), None).run(Budget(steps, None), 1)
    return store


def tensor_files(store):
    """Give the checksum of every file but the descriptions, which have times, and the lock."""
    paths = [path for path in store.folder.iterdir() if path.suffix not in (".json", "")]
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


TYPES = ("?", "u1", "i1", "i2", "u2", "f2", "i4", "u4", "f4", "f8", "i8", "u8", ">f4")


@pytest.mark.parametrize(
    "tensors",
    [
        {},
        {f"{9 - number} {code}": np.arange(number + 1).astype(code) for number, code in enumerate(TYPES)},
        {"scalar": np.array(2.5), "empty": np.zeros((0, 3)), 'é/"\n': np.eye(3)[:, ::2], "Z": np.eye(2, order="F")},
    ],
)
def test_a_file_has_the_librarys_own_bytes(tensors, tmp_path):
    expected = safetensors.numpy.save({name: np.asarray(tensor, order="C") for name, tensor in tensors.items()})
    checksum = write_tensors(writing_atomically(tmp_path / "file"), tensors)
    assert (tmp_path / "file").read_bytes() == expected
    assert checksum == hashlib.sha256(expected).hexdigest()
    read = read_tensors(io.BytesIO(expected))
    assert {name: array.tolist() for name, array in read.items()} == {n: t.tolist() for n, t in tensors.items()}


def test_a_file_is_only_whole_if_its_header_accounts_for_it():
    sound = safetensors.numpy.save({"a": np.zeros(12)}, metadata={"by": "another program"})
    assert is_whole(io.BytesIO(sound))
    changes = [(b"F64", b"F65"), (b"[12]", b"[-1]"), (b"[12]", b'"12"'), (b"shape", b"shope"), (b"{", b"[")]
    for content in (b"", sound[:20], sound[:-1], sound + b"\0", *(sound.replace(*change) for change in changes)):
        assert not is_whole(io.BytesIO(content))


def test_only_the_last_checkpoint_has_whole_weights_and_a_state(workspace):
    store = train(CheckpointStore(workspace, "a"), 3)
    assert [len(store.tensors(step)["average"]) for step in (1, 2, 3)] == [10, 10, SMALL]
    assert [store.describe(step).is_interim for step in (1, 2, 3)] == [True, True, False]
    assert [name for name in tensor_files(store) if "state" in name] == ["000003.state.safetensors"]


def test_training_resuming_and_playing_copy_no_table(workspace):
    store, tables = CheckpointStore(workspace, "a"), 8 * LARGE
    train(MemoryStore("imports"), 1)
    assert tables < peak_bytes(lambda: train(store, 2, cells=LARGE)) < 1.05 * tables
    assert tables < peak_bytes(lambda: train(store, 1, cells=LARGE, before=2)) < 1.05 * tables
    assert peak_bytes(lambda: Table().with_weights(GAME, store.tensors(3)).identity) < 0.05 * tables
    unrecorded = MemoryStore("a")
    assert tables < peak_bytes(lambda: train(unrecorded, 3, cells=LARGE)) < 1.05 * tables
    assert unrecorded.describe(3).sha256 == {}
    assert np.array_equal(unrecorded.tensors(3)["average"], store.tensors(3)["average"])

    store.tensors(3)["average"][:] = 0
    assert store.is_sound(3)


def test_a_learner_is_freed_without_the_garbage_collector():
    gc.collect()
    gc.disable()
    try:
        store = train(MemoryStore("a"), 2)
        assert not Lender.alive
        weights = weakref.ref(store.tensors(2)["average"])
        store.release()
        assert weights() is None
    finally:
        gc.enable()


class Killed(BaseException):
    pass


@pytest.mark.parametrize("ends_small", [False, True])
def test_a_kill_before_any_change_of_a_file_resumes_to_the_same_files(workspace, monkeypatch, ends_small):
    """Once it is killed, the run changes no further file, so its temporary ones stay."""
    unbroken = tensor_files(train(CheckpointStore(workspace, "unbroken"), 3, ends_small=ends_small))
    assert sum("state" in name for name in unbroken) == (0 if ends_small else 1)
    monkeypatch.setattr("os.fsync", lambda handle: None)
    changes_left = 0

    def mortal(change):
        def changing(path, *arguments, **options):
            nonlocal changes_left
            changes_left -= path.exists()
            if changes_left < 0:
                raise Killed
            return change(path, *arguments, **options)

        return changing

    for changes in range(20):
        store, changes_left = CheckpointStore(workspace, f"killed_{changes}"), changes
        with monkeypatch.context() as patch:
            for name in ("replace", "unlink"):
                patch.setattr(Path, name, mortal(getattr(Path, name)))
            try:
                train(store, 3, ends_small=ends_small)
                break
            except Killed:
                pass
        assert tensor_files(train(store, 3, ends_small=ends_small)) == unbroken
    assert changes == (10 if ends_small else 11)


def test_a_run_whose_one_state_is_damaged_starts_anew(workspace):
    store = train(CheckpointStore(workspace, "a"), 3)
    sound = tensor_files(store)
    store.state_path(3).write_bytes(b"oops")
    with pytest.warns(DamageWarning, match="keeps only one state"):
        assert tensor_files(train(store, 3)) == sound

    train(store, 2, before=3)
    store.state_path(5).write_bytes(b"oops")
    with pytest.warns(DamageWarning), pytest.raises(InputError, match=r"000003\.state\.safetensors is missing"):
        train(store, 2, before=3)
    assert store.steps == 5


@pytest.mark.parametrize(("cells", "kept"), [(SMALL, ["a"]), (LARGE, [])])
def test_a_continued_run_keeps_its_starting_state_only_if_that_is_small(workspace, cells, kept):
    store, runner, names = train(CheckpointStore(workspace, "a"), 1, cells=cells), Runner(1, Watcher()), []
    runner.journal.keep_starting_state = lambda name, read: names.append(name)
    train(store, 1, runner, cells=cells, before=1)
    assert names == kept


@pytest.mark.parametrize(("before", "ends_small"), [(0, False), (0, True), (1, False)])
def test_the_disk_that_is_announced_is_the_disk_that_is_used(workspace, monkeypatch, before, ends_small):
    store, options = CheckpointStore(workspace, "a"), {"cells": 100_000, "ends_small": ends_small}
    if before:
        train(store, before, **options)
    sizes = []

    def measure(*_):
        sizes.append(sum(path.stat().st_size for path in store.folder.glob("*")))

    measure()
    monkeypatch.setattr("os.fsync", measure)
    train(store, 3, before=before, **options)
    measure()
    disk = disk_needed([trial_of(before=before, **options)], on_cluster=False)
    assert (max(sizes) - sizes[0], sizes[-1] - sizes[0]) == pytest.approx(disk, abs=10_000)
