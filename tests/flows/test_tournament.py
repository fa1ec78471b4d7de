import numpy as np
import pytest

from sparring import flows
from sparring.flows.jobs import tables_in_play


def play(game, *agents, **options):
    return flows.tournament(game, agents, record=False, **{"seed": 1, "deals": 3000} | options)


def test_workers_change_nothing(monkeypatch):
    monkeypatch.setattr(tables_in_play, "CHUNK_SECONDS", 1e-5)
    one, many = (play("unit_war", "random", "broccoli", "ilama", workers=workers) for workers in (1, 5))
    assert one.standings.equals(many.standings)
    assert one.pairs.equals(many.pairs)


def test_one_more_entrant_changes_no_existing_game():
    assert (
        play("unit_war", "ilama", "random", "carrot")
        .pairs.iloc[0]
        .equals(play("unit_war", "ilama", "random").pairs.iloc[0])
    )


def test_renaming_and_reordering_change_nothing():
    first = play("schafkopf", "a=rules", "z=random").standings
    second = play("schafkopf", "a=random", "z=rules").standings
    assert list(first["mean"]) == pytest.approx(list(second["mean"]), abs=1e-12)
    assert list(first["ci95_low"]) == pytest.approx(list(second["ci95_low"]), abs=1e-12)


def test_twins_tie_exactly_with_two_seats():
    result = play("unit_war", "ilama", "ilama", "daikon")
    twins = result.standings.set_index("agent").loc[["ilama", "ilama #2"]]
    assert list(twins["nash_weight"]) == pytest.approx([0.5, 0.5])
    assert list(twins["tied_with_next"]) == [True, False]
    assert result.pairs["mean"][0] == 0


def test_twins_tie_with_four_seats_although_neighbours_matter():
    pairs = play("schafkopf", "a=rules", "b=rules", "c=random", "d=random", deals=200_000).pairs.set_index(["a", "b"])
    for twins in (("a", "b"), ("c", "d")):
        assert pairs.loc[twins, "ci95_low"] < 0 < pairs.loc[twins, "ci95_high"]
    assert pairs.loc[("a", "c"), "ci95_low"] > 3.5


def test_too_few_entrants_repeat_evenly():
    result = play("schafkopf", "rules", "random", "other=random")
    assert result.tables == 3
    assert list(result.standings["games"]) == [3 * 4 * 3000] * 3


def test_against_seats_each_entrant_alone_and_gives_the_yardstick_no_row():
    result = play("schafkopf", "rules", "same=random", against="random")
    rows = result.standings.set_index("agent")
    assert list(rows.index) == ["rules", "same"]
    assert rows.loc["rules", "ci95_low"] > 4
    assert rows.loc["same", "mean"] == pytest.approx(0, abs=1e-12)
    assert rows["nash_weight"].isna().all()
    assert list(result.pairs["b"]) == ["random", "random"]
    assert result.pairs["mean"][0] == pytest.approx(rows.loc["rules", "mean"] * 2 / 3)


def test_a_spec_file_gives_the_same_as_a_call_however_it_was_saved(tmp_path):
    path = tmp_path / "job.toml"
    path.write_bytes(
        b'\xef\xbb\xbfKind = "Tournament"\r\n\r\n GAME="unit_war"\r\nagents=["ilama", " carrot"]\r\nseed=1e0\r\n'
    )
    assert flows.run_file(path, record=False, deals=np.int64(3000)).pairs.equals(
        play("unit_war", "ilama", "carrot").pairs
    )
