"""Playing in the terminal, the house's agents that a person meets there, and `plot`."""

import io
import re
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from sparring import flows
from sparring.dashboards.figures import charts_of
from sparring.engine import make_game
from sparring.engine.files import TextFile
from sparring.engine.games.registry import GAMES
from sparring.flows.jobs.spec_files import read_spec_file
from sparring.infra import load_agent
from sparring.infra.library import house_agent, house_agents

from ..engine.replaying import replay_file

SPECS = [*GAMES, "holdem(players=9)", "schafkopf(contracts=all)", "upset_downset(nodes=40)"]


@pytest.mark.parametrize("spec", SPECS)
def test_every_game_draws_itself_and_only_legal_moves_can_be_clicked(spec):
    game = make_game(spec)
    rng = np.random.default_rng(0)
    state = game.new_state(1)
    names = ["<script>&"] * game.seats
    while True:
        for view in map(state.view, range(game.seats)):
            picture = ElementTree.fromstring(game.draw(view, names))
            assert {part.get("data-action") for part in picture.iter()} - {None} <= set(map(str, view.legal_actions))
            assert not [part for part in picture.iter() if "script" in part.tag]
        if state.to_move is None:
            break
        state.apply(game.random_action(state.view(state.to_move), rng))


HOUSE_GAMES = {spec.partition("(")[0] for spec in house_agents().values()}


@pytest.mark.parametrize("spec", [spec for spec in SPECS[:-1] if spec.partition("(")[0] in HOUSE_GAMES])
def test_every_house_agent_beats_random(spec):
    agent = house_agent(make_game(spec))
    assert agent.startswith("@house_")
    deals = 3000
    if spec == "upset_downset":
        agent += "(simulations=0)"
        deals = 150
    result = flows.tournament(spec, [agent], against="random", deals=deals, seed=1, record=False)
    assert result.standings["ci95_low"][0] > 0


def test_the_houses_spec_files_reproduce_its_agents(repository, store, refused):
    refused(["solve", "kuhn_poker", "--name", "house_kuhn_poker"], "comes with Sparring")
    assert {f"@house_{path.stem}" for path in (repository / "examples" / "house").iterdir()} == set(house_agents())
    for name in ("two_card_poker", "postflop"):
        (values,) = read_spec_file(repository / "examples" / "house" / f"{name}.toml")[0].jobs
        store(**values, name=name)
        again, shipped = (load_agent(make_game(name), spec).weights for spec in (f"@{name}", f"@house_{name}"))
        assert again["strategy"] == pytest.approx(shipped["strategy"], abs=1e-3)


def test_the_terminal_gives_hints_and_seats_the_house(sparring, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("hint\nquit\n"))
    printed = sparring("play", "kuhn_poker", "--seed", 1).out
    assert "From seat 0: you, @house_kuhn_poker" in printed
    assert re.search(r"@house_kuhn_poker would play: (check|bet 1)", printed)


def test_the_terminal_takes_shares_of_the_pot_and_gives_help(sparring, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("help\nhint\npot\n10%\n50%\nquit\n"))
    printed = sparring("play", "holdem", "check_call", "--seed", 1).out
    assert "Here you may raise to: ½ pot 4, ¾ pot 5, pot 6, all-in 200" in printed
    assert "@house_headsup would play: " in printed
    assert "10% of the pot makes 1; you may bet an amount from 2 (min) to 194 (allin)" in printed
    assert "raise 6 | bet 6" in printed


def test_the_terminal_shows_each_hand_of_a_freezeout_once(sparring, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("pot\npot\nquit\n"))
    printed = sparring("play", "holdem(freezeout=true)", "check_fold", "--seed", 1).out
    assert re.findall(r"Hand (\d) is over. You win (\d)", printed) == [("1", "2"), ("2", "1"), ("3", "2"), ("4", "1")]
    assert printed.count("Blinds 1/2") == 4 + 3  # the endings, and the turns


def test_a_hand_history_can_be_stepped_through(store, sparring, tmp_path):
    run = store("tournament", game="holdem", agents=["all_in", "check_call"], deals=2, seed=1)
    sparring("export", tmp_path / "hands.phhs", "--run", run.run_id)
    hand = next(iter(replay_file(TextFile.read(tmp_path / "hands.phhs"))))
    words, pictures = zip(*hand.scenes(), strict=True)
    assert list(words[:-1]) == hand.lines[1:-1]
    assert (">199<" in pictures[0], ">400 ·" in pictures[-2], ">400 ·" in pictures[-1]) == (True, False, True)


@pytest.mark.slow
def test_plot_writes_every_chart_with_its_data(store, sparring, tmp_path, monkeypatch):
    made = {}

    def made_once(workspace, subjects, style):
        """The command makes all of a subject's charts, whichever it writes."""
        if tuple(subjects) not in made:
            made[tuple(subjects)] = charts_of(workspace, subjects, style)
        return made[tuple(subjects)]

    monkeypatch.setattr("sparring.cli.plotting.charts_of", made_once)
    ranking = store("league", game="unit_war", agents=["carrot", "@house_unit_war"], deals=99)
    store("tournament", game="unit_war", agents=["carrot", "@house_unit_war"], deals=99)
    study = store("solve", game="kuhn_poker", iterations=5, grid={"algorithm": ["cfr", "dcfr"]})
    sweep = store("sweep", game="unit_war", agent="daikon", grid={"bet": [0.1, 0.9]}, deals=9)
    store("train", game="unit_war", method="fig(cycles=2, test_deals=10)", steps=2, name="f")
    for number, subject in enumerate([[ranking.run_id], [study.run_id], [sweep.run_id], ["@f"], ["unit_war", "ilama"]]):
        names = [line.split()[0] for line in sparring("plot", *subject).out.splitlines()[2:-2]]
        for place, name in enumerate(names):
            out = tmp_path / f"{number}-{place}.svg"
            assert sparring("plot", *subject, "--chart", name, "--out", out).status == 0
            assert (out.read_text()[:4], pd.read_csv(out.with_suffix(".csv")).empty) == ("<svg", False)
        assert len(names) >= 2
    for suffix, start in (("pdf", b"%PDF"), ("png", b"\x89PNG"), ("svg", b"<svg")):
        assert "95% intervals" in sparring("plot", "unit_war", "--out", tmp_path / f"a.{suffix}").out
        assert (tmp_path / f"a.{suffix}").read_bytes()[:4] == start
    assert "Bars are 95% intervals" in (tmp_path / "a.svg").read_text()
    assert "'@house_unit_war" in set(pd.read_csv(tmp_path / "a.csv")["agent"])
    assert "File exists" in sparring("plot", "@f", "--out", tmp_path / "a.png").err
    assert "Did you mean ratings" in sparring("plot", "unit_war", "--chart", "rating").err
