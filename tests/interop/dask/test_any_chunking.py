"""Every op gives the NumPy route's result, however its operands are chunked."""

import pytest

import cyops
from tests.support.dask_calls import CALLS, check_random_call


def test_every_op_has_random_calls():
    assert set(CALLS) == {op.name for op in cyops.list_ops()}


@pytest.mark.parametrize("name", CALLS)
def test_random_chunks(rng, name):
    for _ in range(40):
        check_random_call(rng, name)


@pytest.mark.parametrize("name", CALLS)
def test_random_chunks_of_unknown_size(rng, name):
    for _ in range(12):
        check_random_call(rng, name, unknown_sizes=True)
