"""`infer` predicts what an op returns or raises, from shapes and dtypes alone."""

import pickle

import numpy as np
import pytest

import cyops
from cyops import ArraySpec
from tests import fuzz
from tests.support.bad_calls import BAD_CALLS
from tests.support.differential import built, call

# The ops whose result has one extent that is the number of hits; `where` with one argument too.
COUNTING_OPS = ("argwhere", "find_runs", "nonzero", "flatnonzero", "boolean_mask")


def as_spec(arg):
    if isinstance(arg, cyops.Condition):
        return ArraySpec(arg.shape, bool)
    return ArraySpec(arg.shape, arg.dtype) if isinstance(arg, np.ndarray) else arg


def assert_describes(spec, result):
    if isinstance(spec, ArraySpec):
        if isinstance(result, tuple):
            result = np.array([(s.start, s.stop) for s in result], np.int64).reshape(-1, 2)
        result = np.asarray(result)
        assert spec.dtype == result.dtype
        for predicted, extent in zip(spec.shape, result.shape, strict=True):
            assert predicted in (None, extent)
    else:
        for item_spec, item in zip(spec, result, strict=True):
            assert_describes(item_spec, item)


def random_calls():
    for case in fuzz.calls_of_ops(seed=2, count=1500):
        try:
            with np.errstate(all="ignore"):
                args, kwargs = built(cyops, case.args, case.kwargs)
                result = call(cyops, case.name, *args, **kwargs)
        except OverflowError:  # of a time, which no rule can foresee
            continue
        yield case.name, args, kwargs, result


def test_infer_agrees_with_the_ops():
    for name, args, kwargs, result in random_calls():
        spec = cyops.infer(name, *args, **kwargs)
        assert_describes(spec, result)
        assert cyops.infer(getattr(cyops, name), *map(as_spec, args), **kwargs) == spec
        counts_hits = name in COUNTING_OPS or (name, len(args)) == ("where", 1)
        if not counts_hits:
            assert None not in (spec[0] if name == "describe" else spec).shape


def test_unknown_extents_never_lead_to_a_wrong_answer(rng):
    def forget_some_extents(arg):
        if not isinstance(spec := as_spec(arg), ArraySpec):
            return arg
        return ArraySpec(tuple(None if rng.random() < 0.4 else n for n in spec.shape), spec.dtype)

    for name, args, kwargs, result in random_calls():
        assert_describes(cyops.infer(name, *map(forget_some_extents, args), **kwargs), result)


def test_infer_raises_what_the_op_raises():
    for bad in BAD_CALLS:
        with pytest.raises(bad.error) as from_op:
            getattr(cyops, bad.name)(*bad.args, **bad.kwargs)
        for args in (bad.args, map(as_spec, bad.args)):
            with pytest.raises(bad.error) as from_infer:
                cyops.infer(bad.name, *args, **bad.kwargs)
            assert str(from_infer.value) == str(from_op.value)


def floats(*shape):
    return ArraySpec(shape, np.float32)


def bools(*shape):
    return ArraySpec(shape, bool)


def indices(*shape):
    return ArraySpec(shape, np.int64)


@pytest.mark.parametrize(
    ("name", "args", "expected"),
    [
        ("argwhere", [floats(4, 5)], indices(None, 2)),
        ("Where", [floats(None, 5, None)], indices(None, 3)),
        ("nonzero", [floats(4, None)], (indices(None), indices(None))),
        ("flatnonzero", [floats(4, 5)], indices(None)),
        ("count_nonzero", [floats(None, 5)], indices()),
        ("count_nonzero", [floats(None, 5, 6), 1], indices(None, 6)),
        ("find_last", [floats(None, 5), 0], indices(5)),
        ("bounding_box", [floats(None, 5, 6)], indices(3, 2)),
        ("boolean_mask", [floats(2, None, 5, 6), bools(4, None), 1], floats(2, None, 6)),
        ("where", [bools(None, 1), floats(5), 0.5], floats(None, 5)),
        ("where", [bools(None), floats(5), floats(1)], floats(5)),
        ("where", [bools(None), floats(1), floats(1)], floats(None)),
        ("is_sorted", [floats(None)], bools()),
        ("is_non_decreasing", [floats(None, 5), 1], bools(None)),
        ("first_unsorted", [floats(None, 5), 0], indices(5)),
        ("trace", [ArraySpec((None, 3, 3), "int8")], indices(None)),
        ("trace", [ArraySpec((2, None, None), ">f4")], floats(2)),
        ("MatrixDiag", [floats(None, 2)], floats(None, 2, None, 2)),
        ("diag_part", [floats(None, 2, 3, None)], floats(3, 2)),
        ("matrix_diag", [floats(None, 3), -2], floats(None, 5, 5)),
        ("matrix_diag", [floats(2, None), 1], floats(2, None, None)),
        ("matrix_diag_part", [floats(None, 3, 5), 3], floats(None, 2)),
        ("matrix_diag_part", [floats(3, None)], floats(None)),
        ("matrix_set_diag", [floats(None, 3, 3), floats(None)], floats(None, 3, 3)),
        ("band_part", [floats(None, 3), 0, -1], floats(None, 3)),
        ("triu", [floats(None)], floats(None, None)),
    ],
)
def test_unknown_extents_by_example(name, args, expected):
    assert cyops.infer(name, *args) == expected


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("where", [bools(None, 3), floats(None, 4), 0]),
        ("boolean_mask", [floats(None, 3), bools(None, 4)]),
        ("diag_part", [floats(None, 2, None, 3)]),
        ("matrix_set_diag", [floats(None, 3, 3), floats(None, 4)]),
    ],
)
def test_known_extents_are_checked_beside_unknown_ones(name, args):
    with pytest.raises(ValueError, match=rf"^{name}\b"):
        cyops.infer(name, *args)


def test_infer_reads_and_allocates_nothing():
    endless = np.broadcast_to(np.float32(0), (2**25, 2**25))
    assert cyops.infer("argwhere", cyops.lazy(endless) > 0) == indices(None, 2)
    assert cyops.infer("triu", endless) == floats(2**25, 2**25)


def test_infer_checks_out_and_leaves_it_untouched():
    out = np.ones((3, 3), np.float32)
    for given in (out, as_spec(out)):
        assert cyops.infer("triu", floats(3, 3), out=given) == floats(3, 3)
        with pytest.raises(ValueError, match=r"^triu\b"):
            cyops.infer("triu", floats(3, 4), out=given)
        with pytest.raises(TypeError, match=r"^triu\b"):
            cyops.infer("triu", indices(3, 3), out=given)
    assert out.all()


def test_infer_refuses_unknown_ops_and_arguments():
    with pytest.raises(KeyError, match="trace"):
        cyops.infer("trcae", floats(3, 3))
    with pytest.raises((KeyError, TypeError)):
        cyops.infer(np.sum, floats(3, 3))
    with pytest.raises(TypeError, match="axis3"):
        cyops.infer("trace", floats(3, 3), axis3=0)


def test_array_spec_is_an_immutable_value():
    spec = ArraySpec([None, np.int64(3)], "int64")
    assert spec.shape == (None, 3)
    assert isinstance(spec.dtype, np.dtype)
    assert {spec, indices(None, 3), pickle.loads(pickle.dumps(spec))} == {spec}
    assert spec not in (indices(2, 3), floats(None, 3))
    assert repr(indices(None)) == "ArraySpec(shape=(None,), dtype=int64)"
    for field in ("shape", "dtype"):
        with pytest.raises(AttributeError):
            setattr(spec, field, getattr(spec, field))


@pytest.mark.parametrize(
    ("shape", "dtype", "error"),
    [((-1,), "f4", ValueError), ((1.5,), "f4", TypeError), ((1,), "nonsense", TypeError)],
)
def test_array_spec_refuses_nonsense(shape, dtype, error):
    with pytest.raises(error):
        ArraySpec(shape, dtype)


def test_an_op_that_has_been_pickled_still_names_itself():
    op = pickle.loads(pickle.dumps(cyops.get_op("trace")))
    assert cyops.infer(op, ArraySpec((5, 2, 2), "f4")) == ArraySpec((5,), "f4")
