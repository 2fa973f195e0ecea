"""Members may come in any order, and dense integers get a table however many they are."""

import numpy as np
import pytest

from cyops._kernels.consume.values import write_values
from cyops._kernels.produce.members import Members
from cyops._kernels.produce.operations import Operation
from cyops._kernels.produce.program import Program


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "int64", "uint64", "float32"])
@pytest.mark.parametrize(("n", "span"), [(1, 9), (50, 200), (10**5, 1_500_000), (999, 2**40)])
def test_members_in_any_order(tier, rng, dtype, n, span):
    values = (rng.integers(0, span, n) - span // 2).astype(dtype)
    x = np.concatenate([values[:500], values[:500] + 1, rng.integers(-99, 99, 99).astype(dtype)])
    steps = [
        (Operation.LOAD, x.dtype, (), 0),
        (Operation.IS_IN, np.dtype(bool), (0,), Members(values)),
    ]
    out, known = np.empty(x.shape, bool), set(values.tolist())
    write_values((Program(steps, 1, None), (x,), x.shape), out)
    assert out.tolist() == [item in known for item in x.tolist()]
