"""A run is summed up rightly, keeps its losses, and can be saved and loaded."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.__main__ import main
from benchmarks.harness.results import (
    BEST_PEER,
    BEST_RIVAL,
    NO_RIVAL,
    ONE_FUNCTION,
    VERSION,
    Memory,
    Row,
    Run,
    Target,
    Timing,
)
from benchmarks.report import page, summary

MACHINE = {"commit": "abc1234", "processor": "Z80", "cores": "1", "simd": "avx2", "numpy": "2.0"}


def make_row(seconds=1.0, numpy=10.0, **fields):
    timings = [
        Timing("cyops", "cyops.trace(x)", seconds),
        Timing("NumPy", "np.linalg.trace(x)", numpy),
        Timing("Numba", "loops.trace(x)", 4.0),
    ]
    row = Row("targets", "trace float32 9x3x3", "trace", 10**6, Memory(0, 0), timings)
    return replace(row, **fields)


@pytest.mark.parametrize(
    ("row", "on_target"),
    [
        (make_row(target=Target(10)), True),
        (make_row(target=Target(11)), False),
        (make_row(target=Target(11), floor=0.8), True),
        (make_row(target=Target(11), floor=0.79), False),
        (make_row(target=Target(11), floor=1.0, numpy=0.9), False),
        (make_row(4.2, target=Target(1, BEST_RIVAL)), True),
        (make_row(4.3, target=Target(1, BEST_RIVAL)), False),
        (make_row(target=Target(4, BEST_PEER), numpy=2), True),
        (make_row(11.9, target=Target(1, allowance=2)), True),
        (make_row(12.1, target=Target(1, allowance=2)), False),
        (make_row(1.9, target=Target(1, NO_RIVAL, 2)), True),
        (make_row(2.1, target=Target(1, NO_RIVAL, 2)), False),
        (make_row(target=Target(3, "Polars")), None),
    ],
)
def test_a_target_is_met_by_its_ratio_or_at_the_floor(row, on_target):
    assert row.on_target is on_target


def test_a_run_survives_json(tmp_path):
    row = make_row(floor=0.5, target=Target(2, "Polars"), beside={"0.1.0": 2.0})
    run = Run(MACHINE, [row], ["jax"], ["tiny: triu: wrong"], ["a command"])
    run.save(tmp_path / "run.json")
    assert Run.load([tmp_path / "run.json"]) == run


def test_a_later_run_replaces_the_outcomes_of_its_cases():
    run = Run(dict(MACHINE), [make_row(case=name) for name in "abc"], [], ["targets: d: wrong"])
    later = [make_row(2.0, case=name) for name in "bd"]
    run.extend(Run(MACHINE | {"commit": "def5678"}, later, [], ["targets: c: wrong"]))
    assert [(row.case, row.seconds) for row in run.rows] == [("a", 1), ("b", 2), ("d", 2)]
    assert run.failures == ["targets: c: wrong"]
    assert run.machine == MACHINE | {"commit": "abc1234 and def5678"}


def test_comparison_puts_the_greatest_slowdown_first():
    before = Run(MACHINE, [make_row(case="faster"), make_row(case="slower"), make_row(case="gone")])
    after = Run(MACHINE, [make_row(0.5, case="faster"), make_row(4.0, case="slower")])
    text = summary.comparison(before, after)
    assert text.index("0.25x") < text.index("2.00x")
    assert "gone" not in text


def test_the_summary_has_the_mean_the_worst_case_and_the_lead():
    rows = [make_row(1.25, case="good"), make_row(5.0, case="poor")]
    line = "\n".join(summary.summaries(Run(MACHINE, rows))).splitlines()[-1]
    cells = [cell.strip() for cell in line.strip("|").split("|")]
    assert cells == ["targets", "poor", "2.00x", "2", "4.00x", "1 of 2"]


def test_the_page_shows_losses_to_peers_and_the_worst_of_a_sweep(tmp_path):
    swept = [make_row(n, suite="dtype", data=f"input {n}", target=Target(1)) for n in (1, 20, 40)]
    page.write(Run(MACHINE, [make_row(8.0), *swept]), tmp_path / "results.md")
    text = (tmp_path / "results.md").read_text(encoding="utf-8")
    assert "Numba **0.50x**" in text
    assert "input 40" in text
    assert "input 20" not in text


def test_the_page_sets_helpers_beside_one_function_and_gives_a_time_as_a_target(tmp_path):
    split = make_row(suite="helpers", target=Target(0.9, ONE_FUNCTION))
    split.timings[2] = Timing(ONE_FUNCTION, "", 0.5)
    start = make_row(suite="startup", target=Target(1, NO_RIVAL, 0.03))
    page.write(Run(MACHINE, [split, start, make_row(suite="first-call")]), tmp_path / "results.md")
    text = " ".join((tmp_path / "results.md").read_text(encoding="utf-8").split())
    assert "| helpers | trace float32 9x3x3 | **0.50x** |" in text
    assert "| **0.50x** | 0.9x one function, **missed** | 10.0x |" in text
    assert "| 30.0 ms, **missed** |" in text
    assert "on their first call" in text
    assert "Peers that ran: Numba." in text


def test_the_command_on_the_page_writes_the_page_and_its_chart(tmp_path):
    pytest.importorskip("matplotlib")
    saved = [str(tmp_path / f"{suite}.json") for suite in ("jobs", "jobs-fused", "targets")]
    for path in map(Path, saved):
        Run(MACHINE, [make_row(suite=path.stem)]).save(path)
    written = tmp_path / "results.md"
    assert main(["--load", *saved, "--markdown", str(written)]) == 0
    text = written.read_text(encoding="utf-8")
    written.unlink()
    assert main(shlex.split(text.partition("python -m benchmarks")[2].splitlines()[0])) == 0
    assert written.read_text(encoding="utf-8") == text
    assert (tmp_path / "charts" / "overview.png").exists()


@pytest.mark.parametrize(("release", "tiny"), [("0_1_0", "2.57 µs"), ("0_2_0", "1.46 µs")])
def test_a_run_saved_by_a_release_loads_whole_and_compares(release, tiny, tmp_path, capsys):
    path = Path(__file__).with_name(f"saved_by_{release}.json")
    saved = json.loads(path.read_text())
    *rows, startup = Run.load([path]).rows
    assert startup.seconds == saved["import_seconds"]
    for row, old in zip(rows, saved["rows"], strict=True):
        assert (row.suite, row.case, row.floor) == (old["suite"], old["case"], old["floor"])
        assert row.timings == [Timing(**timing) for timing in old["timings"]]
    markdown = f"--markdown={tmp_path / 'results.md'}"
    assert main([f"--load={path}", f"--compare={path}", markdown]) == 0
    assert main(["tiny", "--op", "diag_part", "--compare", str(path)]) == 0
    assert tiny in capsys.readouterr().out.rpartition("against")[2]


def test_a_run_saved_by_0_3_0_loads_whole_and_gains_a_version(tmp_path):
    path, again = Path(__file__).with_name("saved_by_0_3_0.json"), tmp_path / "again.json"
    Run.load([path]).save(again)
    assert json.loads(again.read_text()) == {"version": VERSION, **json.loads(path.read_text())}
    assert Run.load([again]) == Run.load([path])
    assert main([f"--load={again}", f"--compare={path}"]) == 0


def test_a_run_of_a_later_version_is_refused(tmp_path, capsys):
    (path := tmp_path / "later.json").write_text(json.dumps({"version": VERSION + 1}))
    with pytest.raises(SystemExit, match="2"):
        main([f"--load={path}"])
    assert "newer benchmark" in capsys.readouterr().err
