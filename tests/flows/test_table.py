"""The networked table, as its clients see it. Each table is on a loopback port that the system assigns."""

import json
import re
import socket
import threading
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from sparring.agents.table import connection, server
from sparring.agents.table.address import SeatAddress
from sparring.agents.table.totals import Score
from sparring.engine import make_game
from sparring.engine.errors import InputError
from sparring.engine.game import view_json
from sparring.engine.referee import PlayerError, deal_seed
from sparring.flows.jobs.table import TableSpec
from sparring.infra.game_rows import replayed
from sparring.infra.results import select

from .table_clients import BLUFF, PATIENCE, TOKEN, Wire, at_random


def test_a_program_that_knows_only_the_usual_lines_plays(host):
    table = host("unit_war", agents=["carrot"], deals=300)
    client = Wire(table.seats[0], {}).play(at_random(0))
    assert {key for line in client.received for key in json.loads(line)} == {"start", "view", "id"}
    rows = table.rows("games")
    assert [row["deal"] for row in rows] == list(range(300))
    assert [row["agents"][0] for row in rows] == ["player 1", "carrot"] * 150
    assert len({row["seed"] for row in rows}) == 300
    assert all(list(replayed(table.job.game, row).returns()) == row["returns"] for row in rows)
    won = sum(row["returns"][row["agents"].index("carrot")] for row in rows)
    assert {row.agent: row.total for row in table.report.standings} == pytest.approx({"carrot": won, "player 1": -won})
    assert table.report.faults == []


@pytest.mark.parametrize("game", ["holdem(players=3)", "holdem(freezeout=true, stack=10)", "schafkopf", BLUFF])
def test_a_client_is_sent_only_its_own_views(host, pool, game):
    table = host(game, deals=8, seed=2**62)
    wishes = {"person": True, "observes": True}
    playing = [pool.submit(Wire(seat, wishes).play, at_random(n)) for n, seat in enumerate(table.seats)]
    rows = table.rows("games")
    for number, client in enumerate(future.result() for future in playing):
        sent = b"".join(client.received).decode()
        others = [seat.token for seat in table.seats] + [row["seed"] for row in rows] + [table.report.seed]
        assert [secret for secret in others if str(secret) in sent] == []
        games = re.split(r'\{"news":\{"kind":"game".*\n', sent)[1:]
        for row, text in zip(rows, games, strict=True):
            seat = row["agents"].index(f"player {number + 1}")
            states = [replayed(table.job.game, row, moves) for moves in range(len(row["moves"]) + 1)]
            own = [json.loads(view_json(state.view(seat))) for state in states]
            messages = [json.loads(line) for line in text.splitlines()]
            assert all(message["view"] in own for message in messages if "view" in message)
            if game == BLUFF:
                assert set(re.findall(r"card['\"]: ?(\d)", text)) == {str(own[0]["observation"]["card"])}
                assert '"kind":"move"' not in text  # its views have no moves but the seat's own
            else:
                card = r"\b(?:[2-9TJQKA][cdhs]|[EGHS][789TUOKAXZ])\b"
                named = set(re.findall(card, text.replace("\\n", " ")))
                assert named and named <= set(re.findall(card, json.dumps(own)))
                assert '"kind":"move"' in text or len(row["moves"]) == 1


def test_a_late_answer_is_not_taken_for_the_next_view(host, monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr("sparring.agents.table.seat.time", clock)
    table = host("unit_war", deals=3)
    late, prompt = (Wire(seat, {}) for seat in table.seats)
    threading.Thread(target=prompt.play, args=(lambda view: view["legal_actions"][0],), daemon=True).start()
    first = late.question()
    clock.now += PATIENCE
    second = late.question()
    assert (first["view"]["seat"], second["view"]["seat"]) == (0, 1)
    late.send({"action": "raise 0.77"})
    Wire(table.seats[0], first_line=b"\n").read()  # once this is refused, the table has read the late answer
    late.send({"action": "call"})
    third = late.question()
    late.send({"action": 0.77, "id": second["id"]})
    late.send({"action": 0.25, "id": third["id"]})
    late.play()
    assert [row["moves"] for row in table.rows("games")] == [
        ["bet 0.001", "fold"],
        ["bet 0.001", "call"],
        ["bet 0.25", "fold"],
    ]
    assert [(row["deal"], row["kind"]) for row in table.rows("faults")] == [(0, "slow")]


def test_garbled_answers_are_faults_and_store_no_token(host):
    table = host("kuhn_poker", agents=["random"], deals=12)
    token = table.seats[0].token
    client = Wire(table.seats[0], {"name": "\x1b[2J"})
    for answer in ({"token": token}, {"action": [[]]}, {"error": "oops", "traceback": "here"}):
        client.question()
        client.link.sendall(b"\xff no JSON %b\n[1]\n" % token.encode())
        client.send(answer)
    client.play()
    faults = table.rows("faults")
    assert [(row["agent"], row["kind"]) for row in faults] == [("player 1", "illegal")] * 2 + [("player 1", "crash")]
    (printed,) = table.outcome.tables["printed"]
    assert "no JSON" in printed["text"]
    assert token not in repr([table.parts, printed, table.report, table.notes])
    assert table.report.deals == 12


def test_a_client_comes_back_in_the_middle_of_a_game(host):
    table = host("schafkopf", agents=["rules"] * 3, deals=1, wait_seconds=PATIENCE)
    dropped = Wire(table.seats[0], {"name": "ada"})
    dropped.send({"action": dropped.question()["view"]["legal_actions"][0]})
    unanswered = dropped.question()["view"]
    dropped.close()
    half_open = Wire(table.seats[0], {"name": "eve"})
    assert half_open.question()["view"] == unanswered
    back = Wire(table.seats[0], {})
    assert "another connection" in half_open.read()["goodbye"]
    assert back.question()["view"] == unanswered
    back.send({"action": unanswered["legal_actions"][0]})
    back.play()
    assert table.rows("games")[0]["agents"][0] == "ada"
    assert table.report.faults == []


def test_the_others_play_on_when_one_has_gone_and_the_table_ends_when_all_have(host):
    table = host("kuhn_poker", deals=1000, wait_seconds=0.05)
    gone, staying = Wire(table.seats[0], {"name": "ada"}), Wire(table.seats[1], {"name": "ada", "watches": True})
    gone.question()
    gone.close()
    for _ in range(5):
        staying.send({"action": staying.question()["view"]["legal_actions"][-1]})
    staying.send({"leave": True})
    assert 4 <= table.report.deals < 10
    assert "Everyone had gone" in table.report.notes[0]
    assert {(row["agent"], row["kind"]) for row in table.rows("faults") if row["deal"] < 4} == {("ada", "exit")}
    assert b"A fault by ada (exit)." in b"".join(staying.received)
    assert {row.agent for row in table.report.standings} == {"ada", "ada #2"}


@pytest.mark.parametrize("greeting", ["{}\n", ""])
def test_a_silent_client_costs_its_clock_three_times(host, greeting):
    table = host("kuhn_poker", agents=["random"], deals=1000, move_seconds=0.05, wait_seconds=0.2)
    client = Wire(table.seats[0], first_line=f"{table.seats[0].token}\n{greeting}".encode())
    assert {row["kind"] for row in table.rows("faults")} == {"slow"}
    assert table.report.deals <= 4
    while "goodbye" not in (message := client.read()):
        pass
    assert "3 times in a row" in message["goodbye"]


def test_strangers_get_nothing_and_stall_nobody(host):
    table = host("kuhn_poker", agents=["random"], deals=5)
    seat = table.seats[0]
    idle = [Wire(seat, first_line=b"x") for _ in range(server.MAX_STRANGERS + 1)]
    assert list(idle[0].read()) == ["goodbye"]
    for line in (f"{TOKEN}\n".encode(), seat.token[:-1].encode() + b"\n", b"\xff\n", b"x" * 5000):
        stranger = Wire(seat, first_line=line)
        assert list(stranger.read()) == ["goodbye"]
        assert stranger.read() is None
    Wire(seat, {}).play()
    assert (table.report.deals, table.report.faults) == (5, [])


def test_an_endless_line_ends_the_connection(host):
    table = host("kuhn_poker", agents=["random"], wait_seconds=0)
    client = Wire(table.seats[0], {})
    client.question()
    with pytest.raises(ConnectionError):
        for _ in range(1000):
            client.link.sendall(b"x" * 100_000)
    assert "without an answer" in table.report.faults[0].message


def test_a_client_that_never_reads_is_dropped_before_much_is_kept_for_it():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.setblocking(False)
        link = connection.Connection(ours, bytearray(), TOKEN)
        with pytest.raises(PlayerError, match="does not read"):
            for _ in range(10_000):
                link.ask({"view": "x" * 10_000})
                link.flush()
        assert len(link.unsent) < 1.02 * connection.MAX_UNSENT


def test_a_person_is_asked_again_after_a_typo_and_may_type_a_size(host):
    table = host("holdem", agents=["check_fold"], deals=1)
    client = Wire(table.seats[0], {"person": True})
    assert "raise 4 to 200" in client.question()["text"]
    client.send({"action": "rase"})
    assert "'rase' is not legal here" in client.question()["again"]
    client.send({"action": "pot"})
    client.play()
    assert table.rows("games")[0]["moves"] == ["raise 6", "fold"]
    assert table.report.faults == []
    assert json.loads(client.received[-1])["end"]["standings"][0]["total"] == 2


def test_intervals_take_a_round_of_the_seats_as_one_sample():
    game = make_game("kuhn_poker")
    won = np.random.default_rng(0).normal(0.3, 1, 60) + np.tile([5, -5], 30)
    score = Score(game)
    for deal, amount in enumerate(won):
        assert (score.totals("ab").standings[0].ci95 is None) == (deal < 20)
        score.add(deal, [0, 1], [amount, -amount])
    test = stats.ttest_1samp(won.reshape(30, 2).mean(axis=1), 0)
    totals = score.totals("ab")
    assert totals.standings[0].ci95 == pytest.approx(test.confidence_interval())
    assert totals.is_decided == (test.pvalue < 0.05)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["table", "kuhn_poker", "random", "random"], "one must stay open"),
        (["table", "kuhn_poker", "--address", "my-laptop"], "give an IP address"),
        (["table", "kuhn_poker", "--deals", 10**6], "100000"),
        (["join", "127.0.0.1"], "HOST:PORT/TOKEN"),
        (["join", "127.0.0.1:0/" + TOKEN], "HOST:PORT/TOKEN"),
    ],
)
def test_bad_input_is_refused(refused, arguments, words):
    refused(arguments, words)


def test_an_open_address_and_a_small_seed_are_warned_of():
    assert list(TableSpec(game="holdem", seed=2**62).warnings()) == []
    address, seed = TableSpec(game="holdem", address="0.0.0.0", seed=7).warnings()
    assert "not encrypted" in address and "ssh -L" in address
    assert "guess" in seed


def test_a_table_needs_somebody_to_hand_out_its_seats(store, refused, tmp_path):
    (tmp_path / "table.toml").write_text('kind = "table"\ngame = "kuhn_poker"\n[schedule]\ncron = "0 2 * * *"\n')
    refused(["schedule", "add", tmp_path / "table.toml"], "cannot be scheduled")
    with pytest.raises(InputError, match="start it in a terminal"):
        store("table", game="kuhn_poker")


def test_a_killed_table_has_lost_no_game_and_resumes_on_fresh_deals(served, fork, sparring, tmp_path, monkeypatch):
    from sparring.dashboards.access import READ_ONLY_VARIABLE
    from sparring.dashboards.stored_games import runs_with_games

    def seat_of(process):
        (seat,) = json.loads(process.stdout.readline())["seats"]
        return SeatAddress.read(seat["address"])

    table = fork("table", "holdem", "check_call", "--deals", 5, "--seed", 2**62, "--json")
    seat = seat_of(table)
    client = Wire(seat, {"name": "ada", "watches": True})
    client.question()
    client.send({"action": "no move"})
    while client.question() and b"Game 4 of 5" not in b"".join(client.received):
        client.send({"action": "call"})
    table.kill()
    run_id = re.search(r"Run (\w+)", table.communicate()[1])[1]
    assert select(served, "FROM games WHERE run_id = ?", [run_id]).num_rows == 3
    assert run_id in set(runs_with_games()["run_id"])
    with monkeypatch.context() as visitor:
        visitor.setenv(READ_ONLY_VARIABLE, "1")
        assert run_id not in set(runs_with_games()["run_id"])

    resumed = fork("resume", run_id, "--json")
    new_seat = seat_of(resumed)
    Wire(new_seat, {"name": "eve"}).play(lambda view: "call")
    report = json.loads(resumed.stdout.read())
    assert resumed.wait() == 0
    rows = select(served, "FROM games WHERE run_id = ? ORDER BY deal", [run_id]).to_pylist()
    assert [row["deal"] for row in rows] == list(range(5))
    assert rows[3]["seed"] != deal_seed(2**62, 3) and rows[2]["seed"] == deal_seed(2**62, 2)
    (ada,) = [row for row in report["standings"] if row["agent"] == "ada"]
    assert (ada["total"], ada["faults"]) == (sum(row["returns"][row["agents"].index("ada")] for row in rows), 1)

    assert sparring("export", tmp_path / "hands.phhs", "--run", run_id).status == 0
    hands = sparring("replay", tmp_path / "hands.phhs", "--json").json["games"]
    assert [sorted(hand["returns"]) for hand in hands] == [sorted(row["returns"]) for row in rows]
    assert sparring("export", tmp_path / "totals.csv", "--run", run_id).status == 0
    assert "cannot be repeated" in sparring("export", tmp_path / "bundle.zip", "--run", run_id).err
    assert "no chart" in sparring("plot", run_id).err
    assert select(served, "FROM seats WHERE run_id = ?", [run_id]).num_rows == 0
    for path in served.root.rglob("*"):
        with suppress(OSError):
            assert not re.search(f"{seat.token}|{new_seat.token}".encode(), path.read_bytes()), path
