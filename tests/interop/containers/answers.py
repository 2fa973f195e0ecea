"""Short ways to ask cyops, and to compare with another library's answer."""

import operator

import numpy as np
import pytest

import cyops
from cyops import lazy

ORDERINGS = (operator.lt, operator.le, operator.gt, operator.ge)
EQUALITIES = (operator.eq, operator.ne)
COMPARISONS = (*ORDERINGS, *EQUALITIES)


def hits(cond):
    return cyops.flatnonzero(cond).tolist()


def hits_of(mask):
    """The same for another library's mask, without cyops."""
    return np.flatnonzero(np.asarray(mask, bool)).tolist()


def assert_refused(value, remedy):
    """In each family, and in each place that an array can take."""
    x = np.ones((3, 3))
    for name, *args in [
        ("argwhere", value),
        ("where", True, value, 0),
        ("where", True, 0, value),
        ("boolean_mask", value, [True] * 3),
        ("boolean_mask", x, value),
        ("is_sorted", value),
        ("trace", value),
        ("matrix_set_diag", x, value),
        ("triu", value),
        ("lazy", value),
    ]:
        with pytest.raises(TypeError, match=f"^{name}: .*{remedy}"):
            getattr(cyops, name)(*args)
    if not hasattr(value, "toarray"):  # a sparse matrix answers a comparison itself
        with pytest.raises(TypeError, match=remedy):
            lazy(x).__lt__(value)
