"""Importing cyops, and asking how it is set up."""

import shutil
import sys
import textwrap
from pathlib import Path

import pytest

import cyops
from tests.support.isolation import python, run_code

TIERS = cyops.get_config()["simd_available"]


def test_get_config():
    config = cyops.get_config()
    assert config["simd"] in config["simd_available"]
    assert isinstance(config["openmp"], bool)
    assert config["threads"] == cyops.get_num_threads()
    config["simd_available"].clear()
    assert "baseline" in cyops.get_config()["simd_available"]


def test_running_the_module_prints_the_config_with_the_best_tier():
    printed = dict(line.split(": ") for line in python("-m", "cyops").splitlines())
    assert printed.keys() == cyops.get_config().keys()
    assert printed["version"] == cyops.__version__
    assert printed["simd"] == next(t for t in ("avx512", "avx2", "neon", "baseline") if t in TIERS)


@pytest.mark.parametrize("name", TIERS)
def test_a_tier_can_be_forced(name):
    assert f"simd: {name}" in python("-m", "cyops", CYOPS_SIMD=name).splitlines()


@pytest.mark.parametrize("name", sorted({"avx2", "avx512", "neon", "fastest"} - {*TIERS}))
def test_an_impossible_tier_is_a_clear_error(name):
    with pytest.raises(AssertionError, match=f"ImportError: cyops: CYOPS_SIMD={name} .* baseline"):
        python("-c", "import cyops", CYOPS_SIMD=name)


def test_an_unbuilt_checkout_says_how_to_build(tmp_path):
    built = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    shutil.copytree(Path(cyops.__file__).parent, tmp_path / "cyops", ignore=built)
    with pytest.raises(AssertionError, match=r"ImportError: cyops: .* not built .*make build"):
        python("-c", "import cyops", PYTHONPATH=str(tmp_path))


def test_only_numpy_is_imported_and_the_environment_is_left_alone():
    code = """
        import os, sys, numpy
        modules, environment = set(sys.modules), dict(os.environ)
        import cyops
        cyops.argwhere(cyops.lazy([1.0, 2.0]) > 1), cyops.trace([[1]]), cyops.is_sorted([1])
        assert os.environ == environment
        print(*{name.partition(".")[0] for name in set(sys.modules) - modules})
    """
    imported = {name for name in run_code(code).split() if "cython" not in name}
    assert imported - sys.stdlib_module_names - {"numpy"} == {"cyops"}


def test_a_check_that_a_kernel_cannot_raise_ends_a_checked_process():
    code = """
        import sys
        from cyops import _process
        _process.end_on_lost_errors()
        sys.unraisablehook = lambda lost: print("reported", flush=True)

        class Careless:
            def __del__(self):
                raise IndexError

        Careless()
        if sys.argv[-1] == "kernel":
            event = type("Lost", (), {"object": "cyops._kernels.f", "exc_value": IndexError("far")})
            sys.audit("sys.unraisablehook", None, event)
    """
    code = textwrap.dedent(code)
    assert python("-c", code) == "reported", "other libraries' errors must not end it"
    with pytest.raises(AssertionError, match=r"check failed in cyops._kernels.f: IndexError"):
        python("-c", code, "kernel")
