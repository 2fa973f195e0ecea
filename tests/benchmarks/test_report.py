"""A run is judged rightly, keeps its losses, and can be saved and loaded."""

from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.__main__ import main
from benchmarks.harness.results import Memory, Row, Run, Timing
from benchmarks.report import page, terminal, verdicts

MACHINE = {"commit": "abc1234", "processor": "Z80", "cores": "1", "simd": "avx2", "numpy": "2.0"}


def make_row(seconds=1.0, numpy=10.0, **fields):
    timings = [
        Timing("cyops", "cyops.trace(x)", seconds),
        Timing("NumPy", "np.linalg.trace(x)", numpy),
        Timing("Numba", "loops.trace(x)", 4.0),
    ]
    row = Row("targets", "trace float32 9x3x3", "trace", 10**6, Memory(0, 0, 1), timings)
    return replace(row, **fields)


@pytest.mark.parametrize(
    ("row", "outcome"),
    [
        (make_row(target=10), "met"),
        (make_row(target=11), "MISSED"),
        (make_row(target=11, floor=0.8), "met (floor)"),
        (make_row(target=11, floor=0.79), "MISSED"),
        (make_row(target=11, floor=1.0, numpy=0.9), "MISSED"),
    ],
)
def test_a_target_is_met_by_its_ratio_or_at_the_floor(row, outcome):
    assert verdicts.target_outcome(row) == outcome


@pytest.mark.parametrize(
    ("row", "met"),
    [
        (make_row(3.4e-6, 2e-6, suite="dtype"), True),
        (make_row(3.6e-6, 2e-6, suite="dtype"), False),
        (make_row(3.6e-6, 2e-6, suite="size", elements=9999), True),
        (make_row(4.9e-6, 2e-6, suite="dtype", lazy_operators=1), True),
        (make_row(4.2), True),
        (make_row(4.3), False),
        (make_row(floor=0.51, floor_target=2), True),
        (make_row(floor=0.49, floor_target=2), False),
        (make_row(10.9, suite="busy"), True),
        (make_row(11.1, suite="busy"), False),
        (make_row(beside=0.95), True),
        (make_row(beside=0.85), False),
        (make_row(suite="tiny", beside=1.6), True),
        (make_row(suite="tiny", beside=1.4), False),
        (make_row(1.9, suite="jobs"), True),
        (make_row(2.1, suite="jobs"), False),
        (make_row(suite="jobs", memory=Memory(6, 10, 5)), False),
        (make_row(memory=Memory(2, 0, 1)), False),
    ],
)
def test_verdicts(row, met):
    assert all(verdict.met for verdict in verdicts.judge(Run(MACHINE, [row]))) == met


def test_a_run_survives_json(tmp_path):
    run = Run(MACHINE, [make_row(floor=0.5), make_row(suite="memory", timings=[])], 0.01, ["jax"])
    run.save(tmp_path / "run.json")
    assert Run.load(tmp_path / "run.json") == run


def test_comparison_puts_the_greatest_slowdown_first():
    before = Run(MACHINE, [make_row(case="faster"), make_row(case="slower"), make_row(case="gone")])
    after = Run(MACHINE, [make_row(0.5, case="faster"), make_row(4.0, case="slower")])
    text = terminal.comparison(before, after)
    assert text.index("0.25x") < text.index("2.00x")
    assert "gone" not in text


@pytest.mark.parametrize(("seconds", "met"), [(3.9, True), (4.1, False)])
def test_an_awkward_input_is_judged_against_random_data(seconds, met):
    random = make_row(suite="awkward", data="9 float32")
    awkward = make_row(
        seconds, suite="awkward", case="b", data="9 float32, sorted", pattern="sorted"
    )
    assert all(verdict.met for verdict in verdicts.judge(Run(MACHINE, [random, awkward]))) == met


def test_the_page_shows_losses_to_peers_and_in_sweeps():
    swept = [make_row(seconds, suite="dtype", data=f"input {seconds}") for seconds in (1, 20, 40)]
    text = page.results(Run(MACHINE, [make_row(8.0), *swept]))
    assert "Numba **0.50x**" in text
    assert "NumPy wins 2 of them" in text
    assert "input 40" in text
    assert "input 20" not in text


def test_a_run_saved_by_the_first_release_loads_and_compares(tmp_path, capsys):
    saved = Path(__file__).with_name("saved_by_0_1_0.json")
    assert main(["--load", str(saved), "--markdown", str(tmp_path / "results.md")]) == 0
    assert "22.0 µs" in (tmp_path / "results.md").read_text(encoding="utf-8")
    assert main(["tiny", "--op", "diag_part", "--compare", str(saved)]) == 0
    assert "2.57 µs" in capsys.readouterr().out.partition("against")[2]


def test_a_saved_run_renders_as_charts(tmp_path):
    pytest.importorskip("matplotlib")
    saved = tmp_path / "run.json"
    Run(MACHINE, [make_row(suite=suite) for suite in ("jobs", "targets", "size")][1:]).save(saved)
    assert main(["--load", str(saved), "--charts", str(tmp_path)]) == 0
    assert {path.name for path in tmp_path.glob("*.png")} == {"overview.png", "size.png"}
