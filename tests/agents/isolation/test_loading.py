"""What a bot may do while it is imported, in each way of hosting it."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from sparring.agents.outside.bot import UserBot
from sparring.agents.outside.hosting import processes
from sparring.engine.errors import InputError
from sparring.engine.referee import Limits

from .probes import GAME, LINUX_ONLY, OPEN, SANDBOX, match

pytestmark = LINUX_ONLY


def test_a_bot_may_change_its_working_folder_at_import(probe, limits):
    assert match(probe("return Path('table').read_text()", "os.chdir('data')", {"data/table": "7"}), limits) == "7"


def test_a_bot_that_handles_alarms_cannot_hang_its_load(probe, limits, monkeypatch):
    monkeypatch.setattr(processes, "LOAD_SECONDS", 0.2)
    bot = probe("pass", "signal.signal(signal.SIGALRM, signal.SIG_IGN); time.sleep(60)")
    with pytest.raises(InputError, match=r"bot.py took over 0.2 s while it was loading"):
        bot.check(GAME, limits)


def test_a_timer_from_import_does_not_end_the_host(probe):
    top = "signal.signal(signal.SIGCHLD, signal.SIG_IGN); signal.setitimer(signal.ITIMER_VIRTUAL, 30)"
    assert match(probe("os._exit(3)", top), OPEN) == "exit: its process exited with status 3"


def test_bots_load_at_the_same_time(probe, tmp_path):
    top = """
        Path(FOLDER, MINE).touch()
        while not Path(FOLDER, OTHER).exists():
            time.sleep(0.01)
    """
    bots = [probe("return MINE", top, FOLDER=str(tmp_path), MINE=mine, OTHER=other) for mine, other in ("ab", "ba")]
    with ThreadPoolExecutor(4) as pool:
        hosts = list(pool.map(lambda bot: bot.launcher(GAME, OPEN), bots * 2))
    assert hosts[:2] == hosts[2:]
    assert pickle.loads(pickle.dumps(bots[0])).launcher(GAME, OPEN) is hosts[0]  # noqa: S301


RELATIVE = {"helper.py": "from .deep.size import SIZE\nSEEN = []", "deep/size.py": "SIZE = 3"}


def test_relative_imports_work(probe, limits):
    bot = probe("from .deep import size\nreturn helper.SIZE + size.SIZE", "from . import helper", RELATIVE)
    assert match(bot, limits) == 6


def test_relative_imports_work_while_debugging_and_remember_nothing(probe, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    bot = probe("helper.SEEN.append(helper.SIZE); return helper.SEEN", "from . import helper", RELATIVE)
    assert [match(bot, Limits(debug=True)) for _ in range(2)] == [[3], [3]]
    packed = UserBot(bot.path.with_suffix(".zip"), bot.snapshot, None, {})
    assert match(packed, Limits(debug=True)) == [3]


@pytest.mark.slow
def test_torch_fits_the_default_limits_and_is_imported_once(probe, sandboxed):
    top = "WAS_THERE = 'torch' in sys.modules\nimport torch"
    bot = probe("time.sleep(0.25); return [WAS_THERE, (torch.ones(9, 9) @ torch.ones(9)).sum().item()]", top)
    assert match(bot, SANDBOX) == [True, 81]
