import random
import re

import pytest

from sparring.engine.formatting import markdown_text, number_text, with_margin


@pytest.mark.parametrize(
    ("value", "options", "text"),
    [
        (1510.4, {"digits": 3, "signed": True}, "+1,510"),
        (370.2, {"digits": 2}, "370"),
        (3.2149e-5, {"digits": 3}, "0.0000321"),
        (1234567.0, {"grouped": False}, "1234567"),
        (-1e-17, {"signed": True}, "+0"),
        (9.9999, {}, "10"),
        (100, {}, "100"),
        (float("inf"), {}, "inf"),
    ],
)
def test_numbers_read_as_people_write_them(value, options, text):
    assert number_text(value, **options) == text


def test_any_number_keeps_its_digits_and_has_no_exponent():
    rng = random.Random(0)
    for _ in range(2000):
        value = rng.choice((-1, 1)) * 10 ** rng.uniform(-8, 18)
        assert "e" not in number_text(value) + with_margin(value, (0, abs(value)))
        assert float(number_text(value).replace(",", "")) == pytest.approx(value, rel=5e-4)


def test_no_other_place_formats_a_number_with_an_exponent(repository):
    """A format inside `float(...)` only rounds, and nobody sees it."""
    folders = ("engine", "agents", "infra", "charts", "flows", "dashboards", "cli")
    lines = [
        line
        for folder in folders
        for path in (repository / folder).rglob("*.py")
        for line in path.read_text().splitlines()
        if re.search(r':[+z,]*(\.\d+)?[eg]\}|~g"', line) and 'float(f"' not in line
    ]
    assert lines == []


@pytest.mark.parametrize(
    "text", ["<b>x</b> **b** [a](y) `c`", "_a_ check_call __b__ # &amp; a|b ~~c~~ \\*", "![](http://a)"]
)
def test_markdown_shows_a_users_text_as_it_is(text):
    from markdown_it import MarkdownIt

    (line,) = MarkdownIt("js-default").parseInline(markdown_text(text))
    assert [(token.type, token.content) for token in line.children] == [("text", text)]
