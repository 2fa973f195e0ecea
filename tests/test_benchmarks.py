"""The benchmark measures the right things and judges them rightly. Nothing here tests a speed."""

from dataclasses import replace

import numpy as np
import pytest

import cyops
from benchmarks import floor, processes, reports, timing, traffic, verdicts
from benchmarks.__main__ import main
from benchmarks.cases import case
from benchmarks.checking import WrongResultError, require_equal
from benchmarks.layouts import LAYOUTS, lay_out
from benchmarks.measuring import measure
from benchmarks.results import Memory, Row, Run, Timing
from benchmarks.sides import NUMPY
from benchmarks.suites import SUITES
from benchmarks.workloads import WORKLOADS

UNTIMED = SUITES["memory"]
MACHINE = {"commit": "abc1234", "processor": "Z80", "cores": "1", "simd": "avx2", "numpy": "2.0"}


def make_row(seconds=1.0, numpy=10.0, **fields):
    timings = [
        Timing("cyops", "cyops.trace(x)", seconds),
        Timing("NumPy", "np.linalg.trace(x)", numpy),
        Timing("Numba", "loops.trace(x)", 4.0),
    ]
    row = Row("targets", "trace float32 9x3x3", "trace", 10**6, Memory(0, 0, 1), timings)
    return replace(row, **fields)


def test_every_op_has_a_workload_and_a_large_case():
    ops = {op.name for op in cyops.list_ops()}
    assert {workload.op for workload in WORKLOADS.values()} == ops
    assert {chosen.workload.op for chosen in SUITES["targets"].select()} == ops


@pytest.mark.parametrize("suite", SUITES)
def test_case_names_are_unique(suite):
    names = [chosen.name for chosen in SUITES[suite].select()]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("suite", ["tiny", "size", "dtype", "density", "layout", "axis", "simd"])
def test_small_cases_agree_with_numpy(suite):
    for chosen in SUITES[suite].select():
        if chosen.elements < 100_000:
            measure(UNTIMED, chosen, [], pytest.fail)


@pytest.mark.parametrize("large", SUITES["targets"].select(), ids=lambda large: large.name)
def test_clever_numpy_idioms_agree_with_the_usual_ones(large):
    shape = tuple(min(extent, 30) for extent in large.spec.shape)
    small = replace(large, spec=replace(large.spec, shape=shape, stop_at=None))
    measure(UNTIMED, small, [NUMPY], pytest.fail)


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "contiguous"])
def test_each_layout_is_awkward(layout):
    array = lay_out(np.ones, (3, 4, 5), layout)
    assert array.shape == (3, 4, 5)
    assert not (array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative)


@pytest.mark.parametrize("blocky", [False, True])
@pytest.mark.parametrize("density", [0, 0.1, 1])
def test_masks_have_their_stated_density(density, blocky):
    operands = case("flatnonzero", 10**6, density=density, blocky=blocky).operands()
    assert operands["m"].mean() == pytest.approx(density, rel=0.2)


@pytest.mark.parametrize("wrong", [np.array([1, 3]), np.array([[1, 2]]), np.array([1.0, 2.0])])
def test_values_shapes_and_dtypes_must_match(wrong):
    with pytest.raises(WrongResultError):
        require_equal(wrong, np.array([1, 2]), same_dtype=True)


def test_a_wrong_result_is_not_timed_and_fails_the_run(monkeypatch, tmp_path):
    monkeypatch.setattr(cyops, "triu", np.tril)
    assert main(["tiny", "--op", "triu", "--save", str(tmp_path / "run.json")]) == 1
    run = Run.load(tmp_path / "run.json")
    assert not run.rows
    assert "WrongResultError" in run.failures[0]


def test_a_wrong_peer_is_named_as_skipped():
    chosen = case("triu", 16)
    chosen = replace(chosen, workload=replace(chosen.workload, peers={"NumPy": ["np.tril(x)"]}))
    skipped = []
    measure(UNTIMED, chosen, [NUMPY], skipped.append)
    assert skipped == ["NumPy on triu float32 1x4x4 (WrongResultError)"]


def test_memory_counts_temporaries_and_not_the_result():
    assert measure(UNTIMED, case("count_nonzero x>t", 10**6), [], print).memory.numpy >= 10**6
    assert measure(UNTIMED, case("where", 10**6), [], print).memory.numpy < 10**5


def test_sides_take_turns_and_short_calls_are_batched():
    turns = []

    def stopwatch(name, seconds):
        return lambda calls: turns.append((name, calls)) or calls * seconds

    schedule = timing.Schedule(rounds=3, turn_seconds=1, side_seconds=100)
    sides = [stopwatch("short", 2**-10), stopwatch("long", 2)]
    assert timing.time_in_turn(sides, schedule) == [2**-10, 2]
    timed = [name for name, calls in turns if name == "long" or calls == 2**10]
    assert timed == ["short", "long", "long", "short", "short", "long"]


def test_a_pooled_mean_keeps_a_stall_in_the_first_call():
    durations = []

    def stopwatch(calls):
        durations.extend([1] * calls if durations else [50])
        return sum(durations[-calls:])

    schedule = timing.Schedule(rounds=2, turn_seconds=100, side_seconds=1000, pools_calls=True)
    assert timing.time_in_turn([stopwatch], schedule) == [sum(durations) / len(durations)]
    assert len(durations) > 150


def test_traffic_counts_whole_cache_lines():
    diagonal = traffic.band(0, 0)
    assert diagonal({"x": np.ones((512, 512))}) == 512 * traffic.CACHE_LINE
    tiny_matrices = np.ones((10**5, 3, 3), np.float32)
    assert diagonal({"x": tiny_matrices}) == pytest.approx(tiny_matrices.nbytes, rel=0.01)
    counted = traffic.count(traffic.everything, {"x": np.ones(512)}, np.eye(512))
    assert counted == traffic.Traffic(512 * 8, 512 * 512 * 8, 512 * traffic.CACHE_LINE)


def test_only_large_traffic_has_a_floor():
    assert floor.stopwatch(traffic.Traffic(1000, 1000, 1000)) is None
    if not floor.available():
        pytest.skip("no C compiler")
    assert floor.stopwatch(traffic.Traffic(2**20 + 1, 2**20 + 3, 2**10))(1) > 0


def test_busy_processes_end_even_after_an_error():
    with pytest.raises(KeyError), processes.busy_machine() as spinners:
        raise KeyError
    assert spinners
    assert all(spinner.poll() is not None for spinner in spinners)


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
        (make_row(5.0), False),
        (make_row(11.0, suite="busy"), False),
        (make_row(11.0, suite="tiny"), False),
        (make_row(11.0, suite="simd", simd="baseline"), False),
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
    text = reports.comparison(before, after)
    assert text.index("0.25x") < text.index("2.00x")
    assert "gone" not in text


def test_a_long_report_keeps_every_loss():
    rows = [make_row(seconds, suite="dtype", case=f"case {seconds}") for seconds in range(1, 200)]
    text = reports.report(Run(MACHINE, rows))
    assert all(f"`{row.case}`" in text for row in rows if row.speedup < 1)


def test_a_saved_run_renders_as_markdown_and_charts(tmp_path):
    pytest.importorskip("matplotlib")
    saved, page = tmp_path / "run.json", tmp_path / "results.md"
    Run(MACHINE, [make_row(target=20), make_row(suite="size")]).save(saved)
    assert main(["--load", str(saved), "--markdown", str(page), "--charts", str(tmp_path)]) == 0
    assert "MISSED" in page.read_text(encoding="utf-8")
    assert len(list(tmp_path.glob("*.png"))) == 3


@pytest.mark.parametrize("arguments", [["nothing"], ["-k", "nothing"], ["--load", "missing.json"]])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
