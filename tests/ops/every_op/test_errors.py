"""Errors have the documented type, start with the op's name and give the offending value."""

import numpy as np
import pytest

import cyops
from tests.support import arrays
from tests.support.bad_calls import BAD_CALLS
from tests.support.differential import DIAGONAL_OPS, OPS, STATISTICS


@pytest.mark.parametrize("name", [*OPS, *STATISTICS, "any", "all"])
def test_bad_calls(name):
    calls = [call for call in BAD_CALLS if call.name == name]
    # Any array is valid for these two, and they have no option but `out` to get wrong.
    assert calls or name in ("bounding_box", "evaluate")
    for call in calls:
        with pytest.raises(call.error, match=rf"^{name}\b") as raised:
            getattr(cyops, name)(*call.args, **call.kwargs)
        assert call.shown in str(raised.value), str(call)


def test_bad_calls_leave_out_untouched():
    for call in BAD_CALLS:
        if call.name in ("where", *DIAGONAL_OPS):
            out = arrays.blank(np.shape(call.args[0]), np.asarray(call.args[0]).dtype)
            before = out.copy()
            with pytest.raises(call.error, match=rf"^{call.name}\b"):
                getattr(cyops, call.name)(*call.args, **call.kwargs, out=out)
            arrays.assert_same_values(out, before)


def test_where_needs_both_arms_or_neither():
    with pytest.raises((TypeError, ValueError), match=r"^where\b"):
        cyops.where([True], [1])
    with pytest.raises((TypeError, ValueError), match=r"^where\b.*out"):
        cyops.where([True], out=np.zeros((1, 1), np.int64))


def test_a_ragged_list_is_a_shape_error():
    with pytest.raises(ValueError, match=r"^argwhere\b"):
        cyops.argwhere([[1, 2], [3]])


def huge(*shape):
    return np.broadcast_to(np.float64(1), shape)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("diag", (huge(2**28),)),
        ("diag", (huge(2**40),)),
        ("matrix_diag", (huge(2**28),)),
        ("matrix_diag", (huge(2), 2**28)),
        ("matrix_diag", (huge(2), -(10**30))),
        ("matrix_diag_part", (huge(2**54, 2, 2),)),
        ("matrix_set_diag", (huge(2**28, 2**28), 0)),
        ("matrix_band_part", (huge(2**28, 2**28), 0, 0)),
        ("triu", (huge(2**40),)),
        ("tril", (huge(2**28, 2**28),)),
        ("trace", (huge(2**56, 1, 1),)),
        ("where", (True, huge(2**28, 1), huge(2**28))),
        ("where", (True, huge(2**40, 1), huge(2**40))),
        ("count_nonzero", (huge(2**56, 2), 1)),
        ("sum", (huge(2**56, 2), 1)),
        ("describe", (huge(2**56, 2), 1)),
        ("all", (huge(2**58, 2), 1)),
        ("find_first", (huge(2**56, 2), 1)),
        ("first_unsorted", (huge(2**56, 2), 1)),
        ("boolean_mask", (huge(2, 2**56), [True, False])),
    ],
)
def test_a_result_beyond_any_address_space_is_a_memory_error(name, args):
    with pytest.raises(MemoryError, match=rf"^{name}\b"):
        getattr(cyops, name)(*args)


@pytest.mark.parametrize(
    ("x", "error"), [(huge(2**14, 2**14), MemoryError), (huge(2, 2, 2, 2), ValueError)]
)
def test_diag_names_the_ops_that_were_probably_meant(x, error):
    with pytest.raises(error, match=r"^diag\b") as raised:
        cyops.diag(x)
    raised.match(r"\bmatrix_diag\b")
    raised.match(r"\bmatrix_diag_part\b")
