"""The terminal report of `train`."""

import re

import pytest

from sparring.agents.learning.metrics import Measurement, Metric, declaration_of
from sparring.cli.reports import print_report
from sparring.flows.jobs.learning_reports import CurvePoint, SettingReport, TrialReport
from sparring.flows.jobs.train import TrainReport

DECLARED = {"td": Metric(title="[red]TD[/red]\nerror", unit="volts", panel="mine", better="lower")}


def figure(name, value, ci95=None):
    return Measurement(value=value, ci95=ci95).declared_as(declaration_of(name, DECLARED))


@pytest.fixture
def printed(capsys):
    """Print the report of a grid with these figures for its settings, and give its lines with single spaces."""

    def lines(*settings, seeds=1, checkpoints=()):
        cells = [{"parameters": {"rate": rate}, "figures": figures} for rate, figures in enumerate(settings)]
        print_report(
            TrainReport(
                kind="train",
                game="holdem",
                seed=1,
                unit="chips",
                shown_unit="bb/100",
                shown_scale=50,
                name=None,
                method="q_learning.0a1b2c3d4e.py:QLearning",
                checkpoints=checkpoints,
                trials=[TrialReport(name=None, seed=seed, steps=2, **cell) for cell in cells for seed in range(seeds)],
                settings=[SettingReport(**cell) for cell in cells],
                steps=2,
                best=2,
            )
        )
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return lines


def test_declared_metrics_are_printed_with_their_units_and_intervals(printed):
    first = {"td": figure("td", -2, (-3, -1)), "samples": figure("samples", 9)}
    second = {
        "exploitability": figure("exploitability", 1, (0.9, 1.1)),
        "bot/random": figure("bot/random", 2, (1, 3)),
    }
    lines = printed(first, second, seeds=3)
    assert "At the best checkpoint, with 95% intervals across 3 seeds:" in lines
    assert "[red]TD[/red] error volts lower -2.0 ± 1.0 –" in lines
    assert "Exploitability bb/100 lower – 50.0 ± 5.0" in lines
    assert "against random – +100 ± 50" in lines
    assert not any("Samples" in line for line in lines)


def test_no_interval_is_claimed_and_no_metric_is_hidden(printed):
    earlier = CurvePoint(step=1, seconds=1, metrics={"rare": 1})
    lines = printed({"bot/random": figure("bot/random", 2)}, checkpoints=[earlier])
    assert "against random +100" in lines
    assert not any("intervals" in line for line in lines)
    assert "Measured only at some checkpoints, so see the curves: rare." in lines


@pytest.mark.slow
def test_a_grid_may_hold_positions_too_large_to_test(sparring):
    method = "alphazero(games=16, width=4, layers=1, simulations=2, test_positions=4, gate_starts=8)"
    ended = sparring("train", "upset_downset", method, "--grid", "nodes=4,30", "--steps", 1, "--no-record")
    assert ended.status == 0, ended.err
    assert re.search(r"no search +[\d.]+ \([\d.]+ to [\d.]+\) +–", ended.out)
