"""Figures and tables for a paper."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest
from scipy import stats

from sparring.charts.cells import Table
from sparring.charts.latex import latex_text
from sparring.charts.layout import read_size
from sparring.charts.lines import LineStyle
from sparring.charts.table_text import table_text
from sparring.dashboards.figures import charts_of

AWKWARD = r'[a] 50% b_c & {d} \input{e} $f$ #1 ~^ <g|h> "i" -- *ü ε 中'
FINALS = {"nfsp": (0.10, 0.12, 0.17), "deep_cfr": (0.01, 0.02, 0.30)}
"""The second learner's 95% interval reaches far below zero."""
EXPLOITABILITY = ["--metric", "exploitability", "--x", "time"]


@pytest.fixture
def studies(learned):
    for method, finals in FINALS.items():
        run = None
        for seed, final in enumerate(finals, start=1):
            points = [{"seconds": 1, "exploitability": 2}, {"seconds": 600, "exploitability": final, "entropy": 1}]
            run = learned(f"leduc_{method}_{seed}", points, method=method, game="leduc_poker", run=run, seed=seed)


def markdown_rows(path):
    lines = [line for line in path.read_text().splitlines() if line.startswith("|")]
    header, _, *rows = ([cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def texts_of(path):
    return ["".join(text.itertext()) for text in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(
    ("subjects", "lines"),
    [
        (["@leduc_deep_cfr", "@Leduc-NFSP"], {"Deep CFR": 3, "NFSP": 3}),
        (["@leduc_*"], {"NFSP": 3, "Deep CFR": 3}),
        (["Ours, eta=0.1=@leduc_nfsp", "@leduc_deep_cfr"], {"Ours, eta=0.1": 3, "Deep CFR": 3}),
        (["A=@leduc_nfsp_1", "@leduc_deep_cfr_1"], {"A": 1, "@leduc_deep_cfr_1": 1}),
        (["A=@leduc_nfsp", "A=@leduc_deep_cfr"], {"A (@leduc_nfsp_1)": 3, "A (@leduc_deep_cfr_1)": 3}),
    ],
)
def test_a_study_stands_for_its_trials_and_lines_take_the_users_names(studies, workspace, subjects, lines):
    table = charts_of(workspace, subjects)["exploitability"].table
    assert list(table.groupby("line", sort=False)["seeds"].max().items()) == list(lines.items())


def test_lines_of_one_learner_are_told_apart_by_their_settings(learned, workspace):
    run = learned("grid_1", [{"score": 1}], method="ppo(clip=0.1)")
    learned("grid_2", [{"score": 2}], method="ppo(clip=0.3)", run=run)
    learned("grid_2_1", [{"score": 3}], method="dqn")
    assert list(charts_of(workspace, ["@grid"])["training"].table["line"]) == ["PPO, clip=0.1", "PPO, clip=0.3"]
    own = charts_of(workspace, ["@grid_2"], LineStyle(names_learners=True))["training"].table
    assert list(own["value"]) == [2]  # an agent goes before a study of the same name


def test_a_table_compares_the_ends_of_studies_across_their_seeds(studies, sparring, tmp_path):
    assert sparring("plot", "@leduc_*", *EXPLOITABILITY, "--out", tmp_path / "ends.md").status == 0
    nfsp, deep_cfr = (row["Exploitability (chips a hand)"] for row in markdown_rows(tmp_path / "ends.md"))
    low, high = stats.ttest_1samp(FINALS["nfsp"], 0).confidence_interval()
    assert nfsp == f"0.130 ± {(high - low) / 2:.3f}"
    assert deep_cfr == f"0.11 (0 to {stats.ttest_1samp(FINALS['deep_cfr'], 0).confidence_interval().high:.4f})"

    sparring("plot", "@leduc_*", *EXPLOITABILITY, "--band", "range", "--no-caption", "--out", tmp_path / "range.md")
    assert list(markdown_rows(tmp_path / "range.md")[1].values()) == ["Deep CFR", "3", "600", "0.02 (0.01 to 0.3)"]
    assert ["Table:" in (tmp_path / name).read_text() for name in ("ends.md", "range.md")] == [True, False]


@pytest.mark.slow
def test_a_papers_figure_has_its_size_its_shapes_and_the_range_of_the_seeds(studies, sparring, tmp_path):
    out = tmp_path / "race.svg"
    ended = sparring("plot", "@leduc_*", *EXPLOITABILITY, "--paper", "--y-range", "0.005..3", "--out", out)
    assert "median of its 3 seeds" in ended.out
    root = ElementTree.parse(out).getroot()
    assert root.get("width") == "240.945pt"
    label_points = 10 * 240.945 / float(root.get("viewBox").split()[2])
    assert label_points == pytest.approx(8, abs=0.1)
    ticks = {"0.01", "0.1", "1", "10", "100"}
    assert set(texts_of(out)) == {"NFSP", "Deep CFR", "Seconds of training", "Exploitability (chips a hand)", *ticks}
    points = [part for part in root.iter() if part.get("aria-roledescription") == "point"]
    assert (
        len({(point.get("fill"), point.get("d")) for point in points}) == len({point.get("d") for point in points}) == 2
    )
    end = pd.read_csv(out.with_suffix(".csv")).query("line == 'Deep CFR' and seconds == 600")
    assert end[["lowest", "value", "highest"]].values.tolist() == [[0.01, 0.02, 0.30]]
    assert end["ci95_low"].isna().all()


@pytest.mark.slow
def test_a_figure_takes_the_users_texts_and_a_pdf_has_its_size(studies, sparring, tmp_path):
    texts = {"--title": "<T> & 'co'", "--x-label": "Wall clock", "--y-label": "NashConv / 2", "--caption": "$1 {x}"}
    options = [part for option in texts.items() for part in option]
    assert sparring("plot", "a\\b=@leduc_nfsp", *EXPLOITABILITY, *options, "--out", tmp_path / "own.svg").status == 0
    assert {text for text in texts_of(tmp_path / "own.svg") if re.match(r"\D", text)} == {*texts.values(), "a\\b"}

    assert sparring("plot", "@leduc_*", *EXPLOITABILITY, "--size", "4x3in", "--out", tmp_path / "a.pdf").status == 0
    assert b"/MediaBox [0 0 288 216]" in (tmp_path / "a.pdf").read_bytes()
    too_small = sparring("plot", "@leduc_*", *EXPLOITABILITY, "--size", "2x2cm", "--out", tmp_path / "b.pdf")
    assert (too_small.status, "too small to read" in too_small.err, list(tmp_path.glob("b.*"))) == (2, True, [])


@pytest.mark.parametrize(
    ("text", "points"), [("2in", (144, None)), (" 5.08 X 2.54 CM", (144, 72)), ("144pt x 25.4mm", (144, 72))]
)
def test_sizes_are_read_as_people_write_them(text, points):
    assert read_size(text) == pytest.approx(points)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--size", "8x6"], "write it as 8.5cm"),
        (["--size", "8,5cm"], "write it as 8.5cm"),
        (["--size", "900in"], "from 2 to 100 cm"),
        (["--font-size", "9"], "needs --size"),
        (["--paper", "--font-size", "nan"], "from 5 to 72"),
        (["--y-range", "3..1"], "LOW..HIGH"),
        (["--y-range", "0..1"], "cannot start at 0"),
        (["--x-scale", "log", "--x-range", "0..1"], "cannot start at 0"),
        (["--band", "ranges"], "Did you mean range?"),
        (["--metric", "entropie"], "Did you mean entropy?"),
        (["--metric", "entropy", "--metric", "exploitability"], "in different charts"),
        (["--caption", "a", "--no-caption"], "only one of"),
        (["=@leduc_nfsp"], "empty label"),
        (["@kuhn_*"], "no trained agent's name matches"),
    ],
)
def test_a_figures_bad_options_are_refused(studies, sparring, tmp_path, options, words):
    ended = sparring("plot", "@leduc_deep_cfr", *options, "--out", tmp_path / "figure.pdf")
    assert (ended.status, words in ended.err, list(tmp_path.glob("figure.*"))) == (2, True, []), ended.err


def test_a_rankings_tables_agree_with_its_figures(store, sparring, tmp_path):
    report = store("tournament", game="holdem", agents=["a|b_=all_in", "check_call", "check_fold"], deals=50, seed=1)
    sparring("export", tmp_path / "run.md")
    sparring("plot", "holdem", "--out", tmp_path / "leaderboard.md")
    sparring("plot", report.run_id, "--chart", "cross_table", "--out", tmp_path / "pairs.md")
    names = [row.agent.replace("|b_", r"\|b\_") for row in report.standings]
    for file in ("run.md", "leaderboard.md"):
        rows = markdown_rows(tmp_path / file)
        assert [row["Agent"] for row in rows] == names
        ratings = [float(row["Rating (bb/100)"].split()[0].replace(",", "")) for row in rows]
        assert ratings == pytest.approx([50 * row.rating for row in report.standings], abs=0.5)
    pairs = {row[""]: row for row in markdown_rows(tmp_path / "pairs.md")}
    assert pairs[r"a\|b\_"]["check_fold"].startswith("+75.0")  # it takes both blinds in turn
    assert pairs["check_fold"]["check_fold"] == ""


def test_other_runs_and_queries_are_exported_as_tables(store, sparring, tmp_path):
    sweep = store("sweep", game="unit_war", agent="daikon", grid={"bet": [0.1, 0.9]}, deals=9, seed=1)
    solve = store("solve", game="kuhn_poker", iterations=5, seeds=2)
    sparring("export", tmp_path / "sweep.md", "--run", sweep.run_id)
    assert {row["Setting"] for row in markdown_rows(tmp_path / "sweep.md")} == {"bet=0.1", "bet=0.9"}
    sparring("export", tmp_path / "solve.md", "--run", solve.run_id)
    figure = markdown_rows(tmp_path / "solve.md")[0]
    assert float(figure["Value"].split()[0]) == pytest.approx(solve.exploitability, rel=1e-3)
    assert "across 2 seeds" in (tmp_path / "solve.md").read_text()

    sparring("export", tmp_path / "rows.md", "--sql", "SELECT 1 / 3 AS a, NULL AS a, 'x' AS b", "--caption", "*Mine*")
    assert markdown_rows(tmp_path / "rows.md") == [{"a": "0.333333", "a_1": "", "b": "x"}]
    assert (tmp_path / "rows.md").read_text().endswith("Table: \\*Mine\\*\n")
    assert "at most 1,000 rows" in sparring("export", tmp_path / "all.tex", "--sql", "FROM range(1e12::BIGINT)").err
    assert "no rows" in sparring("export", tmp_path / "none.tex", "--sql", "FROM range(0)").err


def test_latex_aligns_decimal_points_and_intervals():
    rows = [
        {"Name": "a_b", "Mean": "-1,200.5 ± 0.3", "Share": "7%"},
        {"Name": "[c]", "Mean": "4 (0 to 9)", "Share": ""},
    ]
    lines = [" ".join(line.split()) for line in table_text(Table(rows), ".tex").splitlines()]
    assert lines[lines.index(r"\toprule") - 1 : lines.index(r"\bottomrule")] == [
        r"\begin{tabular}{l r@{}l r}",
        r"\toprule",
        r"Name & \multicolumn{2}{c}{Mean} & Share \\",
        r"\midrule",
        r"a\_b & $-1{,}200.5$ & ${}\pm 0.3$ & $7\%$ \\",
        r"{[}c] & $4\phantom{.0}$ & ~($0$ to $9$) & \\",
    ]


def test_latex_shows_a_users_text_as_it_is():
    assert latex_text(r"\x{50%}--$ü") == r"\textbackslash{}x\{50\%\}-{}-\$\"{u}"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="it needs pdflatex, with booktabs")
def test_tables_compile_alone_and_within_a_document(tmp_path):
    row = {AWKWARD: AWKWARD, "Mean": "(+1.5) ± 2.0"}
    for name, count in (("short", 2), ("long", 60)):
        (tmp_path / f"{name}.tex").write_text(table_text(Table([row] * count, AWKWARD), ".tex"))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
        r"\input{short}\input{long}\typeout{The paper goes on.}\end{document}"
    )
    for name in ("short", "paper"):
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", name]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True)
        assert ended.returncode == 0, ended.stdout
    assert b"The paper goes on." in ended.stdout
