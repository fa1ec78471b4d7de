from sparring.engine.seating import distinct_names


def test_only_copies_of_an_agent_get_a_letter():
    assert distinct_names(["equity", "random", "equity"]) == ["A: equity", "random", "B: equity"]
