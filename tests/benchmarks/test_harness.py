"""The benchmark measures the right things. Nothing here tests a speed."""

import random
import sys
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace

import numpy as np
import pytest

import cyops
from benchmarks import running
from benchmarks.__main__ import main
from benchmarks.cases.workloads import case
from benchmarks.harness import builds, floor, processes, timing
from benchmarks.harness.checking import FUSED, Tolerance, WrongResultError, require_equal
from benchmarks.harness.measuring import measure_case
from benchmarks.harness.results import Run
from benchmarks.harness.sides import Library
from benchmarks.suites import SUITES

from .untimed import STRICT


@pytest.mark.parametrize("wrong", [np.array([1, 3]), np.array([[1, 2]]), np.array([1.0, 2.0])])
def test_values_shapes_and_dtypes_must_match(wrong):
    with pytest.raises(WrongResultError):
        require_equal(wrong, np.array([1, 2]), Tolerance(same_dtype=True))


def test_labelled_results_may_round_but_must_keep_their_class_and_labels():
    pd, xr = pytest.importorskip("pandas"), pytest.importorskip("xarray")
    table = pd.DataFrame({"x": [1.0, 2.0], "kind": pd.Categorical([3, 4])})
    cube = xr.DataArray([1.0, 2.0], {"lat": [10, 20]})
    require_equal((table.assign(x=table.x + 1e-9), cube + 1e-9), (table, cube), FUSED)
    for wrong, right in (
        (table.assign(x=0.0), table),
        (table.set_axis([5, 6]), table),
        (table.astype({"kind": int}), table),
        (table.x.to_numpy(), table.x),
        (cube.assign_coords(lat=[10, 30]), cube),
    ):
        with pytest.raises(WrongResultError):
            require_equal(wrong, right, FUSED)


def test_a_wrong_result_is_not_timed_and_fails_the_run(monkeypatch, tmp_path):
    monkeypatch.setattr(cyops, "triu", np.tril)
    assert main(["tiny", "--op", "triu", "--save", str(tmp_path / "run.json")]) == 1
    run = Run.load([tmp_path / "run.json"])
    assert not run.rows
    assert "WrongResultError" in run.failures[0]


def test_a_wrong_peer_is_named_as_skipped():
    skipped = []
    peer = Library("Sloppy", {}, {"triu": "np.tril(x)"})
    measure_case(replace(STRICT, peers=[peer], on_skip=skipped.append), case("triu", 16))
    assert skipped == ["Sloppy on triu float32 1x4x4 (WrongResultError)"]


def test_a_suite_is_run_again_without_peers_that_crash(monkeypatch):
    def crash_beside_peers(run_suite):
        if not run_suite.args[1].numpy_only:
            raise BrokenProcessPool
        return run_suite()

    monkeypatch.setattr(processes, "call_in_peer_process", crash_beside_peers)
    monkeypatch.setitem(SUITES, "tiny", replace(SUITES["tiny"], peers=["absent"]))
    run = running.run_suites([SUITES["tiny"]], running.Selection(["triu"], [], 1, False, []))
    assert len(run.rows) == 1
    assert run.skipped == ["the peers of tiny (a crash)"]


def test_memory_counts_temporaries_and_not_the_result():
    assert measure_case(STRICT, case("count_nonzero x>t", 10**6))[0].memory.numpy >= 10**6
    assert measure_case(STRICT, case("where", 10**6))[0].memory.numpy < 10**5


def test_sides_take_turns_and_short_calls_are_batched():
    turns = []

    def stopwatch(name, seconds):
        return lambda calls: turns.append((name, calls)) or calls * seconds

    schedule = timing.Schedule(rounds=3, turn_seconds=1, side_seconds=100)
    sides = [stopwatch("short", 2**-10), stopwatch("long", 2)]
    assert timing.time_in_turn(sides, schedule) == [2**-10, 2]
    timed = [name for name, calls in turns if name == "long" or calls == 2**10]
    assert [set(timed[at : at + 2]) for at in range(0, len(timed), 2)] == [{"short", "long"}] * 3


def test_no_side_always_follows_the_one_that_spoils_the_cache(monkeypatch):
    monkeypatch.setattr(timing, "_ORDERS", random.Random(0))
    turns = [0]

    def stopwatch(side):
        def time(_):
            turns.append(side)
            return 2 if turns[-2] == 0 else 1

        return time

    schedule = timing.Schedule(rounds=51, turn_seconds=1, side_seconds=1000)
    assert timing.time_in_turn(list(map(stopwatch, range(6))), schedule) == [1] * 6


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
        measure_case(STRICT, case("where in place", 100, density=0.5))


LATE_BUILD = """
__version__, lazy = "{}", None

def triu(x):
    from cyops import late
    assert late.VERSION == __version__
    return late.triu(x)
"""


def test_builds_that_import_late_are_timed_beside_this_one_and_do_not_mix(tmp_path):
    folders = [tmp_path / version for version in ("1.0", "2.0")]
    for folder in folders:
        (folder / "cyops").mkdir(parents=True)
        (folder / "cyops/__init__.py").write_text(LATE_BUILD.format(folder.name))
        (folder / "cyops/late.py").write_text(f"from numpy import triu\nVERSION = '{folder.name}'")
    saved = tmp_path / "run.json"
    arguments = ["tiny", "--op=triu", "--op=tril", f"--save={saved}"]
    assert main([*arguments, "--beside", *map(str, folders)]) == 0
    triu, tril = Run.load([saved]).rows
    assert (list(triu.beside), tril.beside) == (["1.0", "2.0"], {})
    assert sys.modules["cyops"] is cyops
    assert "cyops.late" not in sys.modules
    assert builds.load(folders) == builds.load(folders)


@pytest.mark.parametrize("chosen", SUITES["startup"].select(), ids=lambda chosen: chosen.name)
def test_start_up_is_timed_against_the_import_of_numpy(chosen):
    (row,) = SUITES["startup"].measure(STRICT, chosen)
    assert row.timings[1].idiom == "import numpy"
    assert row.speedup > 0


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
