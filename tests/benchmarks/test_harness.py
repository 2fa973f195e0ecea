"""The benchmark measures the right things. Nothing here tests a speed."""

import sys
from dataclasses import replace

import numpy as np
import pytest

import cyops
from benchmarks.__main__ import main
from benchmarks.cases.catalogue import case
from benchmarks.harness import floor, processes, timing
from benchmarks.harness.checking import WrongResultError, require_equal
from benchmarks.harness.measuring import Rivals, measure
from benchmarks.harness.results import Run
from benchmarks.harness.sides import NUMPY
from benchmarks.harness.suites import SUITES

UNTIMED = SUITES["memory"]
STRICT = Rivals(on_skip=pytest.fail)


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
    measure(UNTIMED, chosen, Rivals([NUMPY], on_skip=skipped.append))
    assert skipped == ["NumPy on triu float32 1x4x4 (WrongResultError)"]


def test_memory_counts_temporaries_and_not_the_result():
    assert measure(UNTIMED, case("count_nonzero x>t", 10**6), STRICT).memory.numpy >= 10**6
    assert measure(UNTIMED, case("where", 10**6), STRICT).memory.numpy < 10**5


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


def test_a_slow_side_stops_after_two_turns_and_its_stall_does_not_count():
    slow = iter([9, 3])
    schedule = timing.Schedule(rounds=7, turn_seconds=1, side_seconds=8)
    assert timing.time_in_turn([lambda _: next(slow), lambda _: 1], schedule) == [3, 1]


def test_an_in_place_call_cannot_pass_on_numpys_work(monkeypatch):
    monkeypatch.setattr(cyops, "where", lambda *_, out: out)
    with pytest.raises(WrongResultError):
        measure(UNTIMED, case("where in place", 100, density=0.5), STRICT)


def test_another_build_is_timed_beside_this_one(tmp_path):
    (tmp_path / "cyops").mkdir()
    (tmp_path / "cyops" / "__init__.py").write_text("from cyops.ops import triu")
    (tmp_path / "cyops" / "ops.py").write_text("from numpy import triu")
    saved = tmp_path / "run.json"
    assert main(["tiny", "--op=triu", "--op=tril", f"--beside={tmp_path}", f"--save={saved}"]) == 0
    run = Run.load(saved)
    assert [(row.workload, bool(row.beside)) for row in run.rows] == [
        ("triu", True),
        ("tril", False),
    ]
    assert run.skipped == ["The other build on tril float32 1x4x4 (AttributeError)"]
    assert sys.modules["cyops"] is cyops


def test_only_large_traffic_has_a_floor():
    assert floor.stopwatches(1000, [np.ones(100)]) == []
    if not floor.available():
        pytest.skip("no C compiler")
    assert floor.nonzero_lines(np.eye(512)) == 512
    dense, sparse = (floor.stopwatches(2**20 + 1, [x]) for x in (np.ones(2**18 + 3), np.eye(512)))
    assert 0 < len(dense) < len(sparse)
    assert all(stopwatch(1) > 0 for stopwatch in dense + sparse)


def test_busy_processes_end_even_after_an_error():
    with pytest.raises(KeyError), processes.busy_machine() as spinners:
        raise KeyError
    assert spinners
    assert all(spinner.poll() is not None for spinner in spinners)


@pytest.mark.parametrize(
    "arguments",
    [["nothing"], ["-k", "nothing"], ["--load", "missing.json"], ["--beside", "nowhere"]],
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
