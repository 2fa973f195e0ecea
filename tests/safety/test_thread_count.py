"""cyops starts no more threads than the process is allowed."""

import sys

import numpy as np
import psutil
import pytest

import cyops
from cyops import _process
from tests.support.differential import check
from tests.support.isolation import (
    live_threads,
    needs_linux,
    needs_openmp,
    openmp_library,
    run_code,
    run_function,
)
from tests.support.kernel_calls import THREADED_RESULTS, every_call, threaded_results


def assert_team_of(size):
    """Only for a process that has had no team yet: OpenMP keeps its workers."""
    before = live_threads()
    assert cyops.get_num_threads() == size
    assert threaded_results() == THREADED_RESULTS
    # The caller is one of the team.
    assert live_threads() - before == size - 1


def test_set_num_threads_and_restore_the_default():
    default = cyops.get_num_threads()
    try:
        cyops.set_num_threads(np.int8(5))
        assert cyops.get_num_threads() == (5 if cyops.get_config()["openmp"] else 1)
    finally:
        cyops.set_num_threads(None)
    assert cyops.get_num_threads() == default


@pytest.mark.parametrize(
    ("n", "error"),
    [(0, ValueError), (-1, ValueError), (10**30, ValueError), (2.5, TypeError), ("2", TypeError)],
)
def test_a_bad_count_is_refused(n, error):
    before = cyops.get_num_threads()
    with pytest.raises(error, match=f"^set_num_threads: .*{n}"):
        cyops.set_num_threads(n)
    assert cyops.get_num_threads() == before


def make_small_calls():
    before = live_threads()
    for call in every_call(np.random.default_rng(0), (4, 16, 16), np.dtype("f8")):
        check(*call)
    assert live_threads() == before


def test_small_inputs_start_no_threads():
    run_function(make_small_calls, OMP_NUM_THREADS="4")


def request_three():
    cyops.set_num_threads(3)
    assert_team_of(3)


def limit_with_threadpoolctl(limit):
    from threadpoolctl import threadpool_limits

    default = cyops.get_num_threads()
    with threadpool_limits(limit):
        # On Windows the OpenMP runtime is inside the modules, where threadpoolctl cannot see it.
        assert_team_of(default if sys.platform == "win32" else limit)
    assert cyops.get_num_threads() == default


def request_beyond_the_limit(limit):
    cyops.set_num_threads(5)
    assert_team_of(limit)


def narrow_the_affinity():
    process = psutil.Process()
    process.cpu_affinity(process.cpu_affinity()[:1])
    assert_team_of(1)


@needs_openmp
class TestTeamSize:
    @pytest.mark.parametrize("size", [1, 3])
    def test_omp_num_threads(self, size):
        run_function(assert_team_of, size, OMP_NUM_THREADS=str(size))

    def test_set_num_threads_overrides_the_environment(self):
        run_function(request_three, OMP_NUM_THREADS="1")

    def test_threadpoolctl(self):
        pytest.importorskip("threadpoolctl")
        run_function(limit_with_threadpoolctl, 1, OMP_NUM_THREADS="3")
        run_function(limit_with_threadpoolctl, 3, OMP_NUM_THREADS="1")

    @pytest.mark.parametrize(
        ("variable", "value", "size"),
        [("OMP_THREAD_LIMIT", 1, 1), ("OMP_THREAD_LIMIT", 2, 2), ("OMP_MAX_ACTIVE_LEVELS", 0, 1)],
    )
    def test_openmps_own_limits(self, variable, value, size):
        run_function(request_beyond_the_limit, size, **{variable: str(value)})

    @needs_linux
    @pytest.mark.parametrize("variable", ["OMP_NUM_THREADS", "OMP_THREAD_LIMIT"])
    def test_a_variable_set_after_another_library_loaded_openmp(self, variable):
        code = f"""
            import ctypes, os
            ctypes.CDLL({openmp_library()!r}).omp_get_max_threads()
            os.environ[{variable!r}] = "1"
            from tests.safety.test_thread_count import assert_team_of
            assert_team_of(1)
        """
        run_code(code, OMP_NUM_THREADS="3")

    @pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no affinity")
    def test_affinity(self):
        run_function(narrow_the_affinity)

    @needs_linux
    def test_binding_pins_the_importing_thread_and_keeps_the_team(self):
        code = """
            import os
            cpus = os.sched_getaffinity(0)
            from tests.safety.test_thread_count import _process, assert_team_of
            assert_team_of(min(len(cpus), _process.cpu_quota() or len(cpus)))
            assert len(os.sched_getaffinity(0)) == 1
        """
        run_code(code, OMP_PROC_BIND="true", OMP_PLACES="threads")

    @needs_linux
    @pytest.mark.parametrize("variables", [{}, {"OMP_NUM_THREADS": "many"}], ids=str)
    def test_a_cgroup_quota(self, variables):
        if variables and "libgomp" not in openmp_library():
            pytest.skip("LLVM's runtime can abort on a malformed OMP_NUM_THREADS")
        code = """
            import builtins, io, os
            files = {"/proc/self/cgroup": "0::/", "/sys/fs/cgroup/cpu.max": "50000 100000"}

            def mock_open(path, *args, real_open=open, **kwargs):
                text = isinstance(path, str) and files.get(os.path.normpath(path))
                return io.StringIO(text) if text else real_open(path, *args, **kwargs)

            builtins.open = mock_open
            from tests.safety.test_thread_count import assert_team_of
            assert_team_of(1)
        """
        run_code(code, **variables)


@pytest.mark.parametrize(
    ("text", "count"), [("4", 4), (" 4 ", 4), ("4,2", 4), ("0", None), ("-1", None), ("4x", None)]
)
def test_thread_counts_are_read_as_openmp_reads_them(monkeypatch, text, count):
    monkeypatch.setenv("OMP_NUM_THREADS", text)
    assert _process.thread_count("OMP_NUM_THREADS") == count


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": f"{quota}\n", f"{folder}/cpu.cfs_period_us": "100000\n"}


CGROUPS = {
    "v2": ("0::/a/b", {"a/b/cpu.max": "200000 100000\n"}, 2),
    "v2-rounds-up": ("0::/", {"cpu.max": "250000 100000\n"}, 3),
    "v2-unlimited": ("0::/a", {"a/cpu.max": "max 100000\n"}, None),
    "v2-tighter-parent": ("0::/a/b", {"a/cpu.max": "1 10", "a/b/cpu.max": "40 10"}, 1),
    "v2-sibling": ("0::/a", {"b/cpu.max": "1 10"}, None),
    "v1": ("3:memory:/m\n2:cpu,cpuacct:/a", version_1("cpu,cpuacct/a", 400000), 4),
    "v1-listed-in-reverse": ("2:cpuacct,cpu:/a", version_1("cpu,cpuacct/a", 300000), 3),
    "v1-mounted-as-cpu": ("2:cpuacct,cpu:/", version_1("cpu", 300000), 3),
    "v1-unlimited": ("1:cpu:/", version_1("cpu", -1), None),
    "v1-container": ("1:cpu:/docker/1f2e", version_1("cpu", 150000), 2),
    "v1-other-controller": ("1:cpuset:/", version_1("cpuset", 100000), None),
    "garbled": ("nonsense\n0::/", {"cpu.max": "1 0"}, None),
    "absent": ("", {}, None),
}


@pytest.mark.parametrize(("membership", "files", "cpus"), CGROUPS.values(), ids=CGROUPS)
def test_cgroup_quotas_are_read(tmp_path, membership, files, cpus):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert _process.cpu_quota(str(tmp_path / "membership"), str(tmp_path)) == cpus
