import numpy as np
import pytest


@pytest.fixture(params=[8, 100_000], ids=["small", "large"])
def x(request):
    """A small operand is copied at once, and a large one is borrowed."""
    x = np.arange(1.0, request.param + 1)
    x[len(x) // 3 + 1] = -1
    return x
