"""PyTorch's use of the OpenMP runtime that it shares with cyops."""

from importlib.util import find_spec

import pytest

from tests.support.isolation import needs_linux, run_code

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="see `make check-torch`")


@needs_linux
@pytest.mark.parametrize("imports", ["cyops, torch", "torch"])
def test_fork_after_torch_used_its_threads(imports):
    code = f"""
        import os, sys, {imports}
        torch.set_num_threads(2)
        before = len(os.listdir("/proc/self/task"))
        torch.ones(2**22).exp().sum()
        assert len(os.listdir("/proc/self/task")) > before
        if os.fork() == 0:
            from tests.safety.test_processes import check_child
            check_child()
            os._exit(0)
        sys.exit(os.wait()[1] != 0)
    """
    run_code(code, OMP_NUM_THREADS="2")


@needs_linux
@pytest.mark.parametrize("imports", ["cyops, torch", "torch, cyops"])
def test_torch_runs_in_a_child_forked_after_a_large_call(imports):
    code = f"""
        import {imports}
        from tests.support.isolation import in_forked_child
        from tests.safety.test_thread_count import assert_team_of

        def use_torch():
            assert torch.ones(2**22).sum() == 2**22

        assert_team_of(cyops.get_num_threads())
        in_forked_child(use_torch)
        use_torch()
    """
    run_code(code, OMP_NUM_THREADS="2")


@needs_linux
def test_a_thread_count_set_between_importing_torch_and_cyops():
    code = """
        import os, torch
        os.environ["OMP_NUM_THREADS"] = "1"
        from tests.safety.test_thread_count import assert_team_of
        assert_team_of(1)
    """
    run_code(code, OMP_NUM_THREADS="2")
