"""Inputs and results at the limits of memory, of 32-bit indices and of a condition's length."""

import functools
import operator
import time

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.support.differential import check
from tests.support.isolation import needs_linux, needs_plain_malloc, run_function, status_bytes
from tests.support.kernel_calls import repeated

MIB = 2**20


def cap_allocations(n_bytes):
    """Limit private memory, which leaves out mapped files. Threads' stacks would count."""
    import resource

    cyops.set_num_threads(1)
    cap = status_bytes("VmData") + n_bytes
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))


def scan_a_file_beyond_the_cap(path):
    side = 2**14
    x = np.memmap(path, np.uint8, "w+", shape=(side, side))
    x[-1, -1] = 9
    last = side - 1
    cap_allocations(64 * MIB)
    with pytest.raises(MemoryError):
        np.array(x)
    assert cyops.argwhere((lazy(x) > 3) & (lazy(x) < 10)).tolist() == [[last, last]]
    assert cyops.flatnonzero(x[::-1]).tolist() == [last]
    assert cyops.count_nonzero(x.T, axis=1).tolist() == [0] * last + [1]
    assert cyops.find_first(x.view(">u2")) == x.size // 2 - 1
    assert cyops.bounding_box(x) == (slice(last, side),) * 2
    assert cyops.boolean_mask(x, lazy(x) > 0).tolist() == [9]
    assert cyops.is_non_decreasing(x)
    assert cyops.trace(x) == 9
    cyops.matrix_set_diag(x, 1, out=x)
    cyops.triu(x, 2 - side, out=x)
    assert cyops.trace(x) == side


@needs_linux
@needs_plain_malloc
def test_a_mapped_file_is_scanned_within_a_smaller_cap(tmp_path):
    run_function(scan_a_file_beyond_the_cap, str(tmp_path / "sparse"))


def ask_for_impossible_results():
    # Without a cap, the outcome would depend on how far the system overcommits memory.
    cap_allocations(1024 * MIB)
    ones, true = repeated(1.0, 2**25, 2**25), repeated(True, 2**25, 2**25)
    for name, *args in [
        ("argwhere", true),
        ("nonzero", true),
        ("flatnonzero", lazy(ones) > 0),
        ("boolean_mask", ones, true),
        ("where", true, ones, 0),
        ("count_nonzero", true[..., None], 2),
        ("is_sorted", ones[..., None], 2),
        ("trace", ones[..., None, None]),
        ("diag", ones[0]),
        ("matrix_diag", ones[0]),
        ("matrix_set_diag", ones, 0),
        ("triu", ones),
    ]:
        started = time.process_time()
        with pytest.raises(MemoryError, match=f"^{name}: "):
            getattr(cyops, name)(*args)
        # Scanning all of the input first would take hours.
        assert time.process_time() - started < 2, name


@needs_linux
@needs_plain_malloc
def test_a_result_that_cannot_be_allocated_is_a_quick_memory_error():
    run_function(ask_for_impossible_results)


def test_an_index_beyond_32_bits():
    x = np.zeros(2**31 + 5, np.uint8)
    x[-1] = 1
    assert cyops.argwhere(x).tolist() == [[2**31 + 4]]
    assert cyops.find_first(x) == cyops.find_last(x) == 2**31 + 4


@pytest.mark.parametrize("nesting", ["left", "right"])
def test_a_condition_of_thousands_of_terms(nesting):
    x = np.arange(9000)
    join = operator.or_ if nesting == "left" else lambda a, b: b | a

    def multiples_of_three(lazy):
        return functools.reduce(join, (lazy(x) == n for n in range(0, x.size, 3)))

    assert len(check("flatnonzero", multiples_of_three)) == 3000
