"""What an expression has, refuses and shows, and how the ops take it."""

import copy
import operator
import pickle
import warnings

import numpy as np
import pytest

import cyops
from cyops import ArraySpec, evaluate, lazy
from tests.support import arrays
from tests.support.engines import formulas_inline
from tests.support.memory import peak_bytes
from tests.support.twice import assert_exact

IN_PLACE = [
    "iadd",
    "isub",
    "imul",
    "itruediv",
    "ifloordiv",
    "imod",
    "ipow",
    "imatmul",
    "ilshift",
    "irshift",
    "iand",
    "ior",
    "ixor",
]


def test_attributes_read_no_data():
    vast = lazy(np.broadcast_to(np.int8(1), (2**30, 1))) / np.broadcast_to(np.float16(1), 2**30)
    assert (vast.shape, vast.ndim, vast.size, len(vast)) == ((2**30, 2**30), 2, 2**60, 2**30)
    assert (vast.dtype, (vast > 0).dtype) == (np.float16, bool)
    assert cyops.infer("evaluate", vast) == ArraySpec(vast.shape, np.float16)
    assert cyops.infer("where", vast > 0, vast, 1j) == ArraySpec(vast.shape, np.complex64)
    assert cyops.infer("boolean_mask", vast, vast[0] > 0) == ArraySpec((None, 2**30), np.float16)
    with pytest.raises(TypeError, match="len"):
        len(lazy(1) + 1)


def test_only_lazy_makes_one():
    x = lazy([1, 2])
    cond = x > 1
    assert lazy(x) is x and lazy(cond) is cond
    for kind in (cyops.Lazy, cyops.Condition):
        with pytest.raises(TypeError, match=r"cyops\.lazy"):
            kind()


def test_an_expression_is_as_unhashable_as_an_array():
    for expression in (lazy([1, 2]), lazy([1, 2]) > 1):
        with pytest.raises(TypeError, match="unhashable"):
            hash(expression)


@pytest.mark.parametrize("name", IN_PLACE[:-3])
def test_an_in_place_operator_on_numbers_names_evaluate(name):
    x = np.arange(3)
    for expression in (lazy(x), lazy(x) + 1):
        with pytest.raises(TypeError, match=r"evaluate\(.*out="):
            getattr(operator, name)(expression, 1)
    assert x.tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", IN_PLACE[-3:])
def test_bitwise_in_place_operators_change_the_object_and_a_wrapped_array(name):
    function = getattr(operator, name)
    for dtype in (bool, np.int8):
        x, other = np.array([1, 1, 0], dtype), np.array([1, 0, 1], dtype)
        expected = function(x.copy(), other)
        for expression, after in ((lazy(x) | x, x.copy()), (lazy(x), expected)):
            assert function(expression, other) is expression
            assert_exact(evaluate(expression), expected)
            assert_exact(x, after)


def test_assignment_names_a_remedy_that_holds_for_a_mask_of_rows():
    x = np.ones((2, 2))
    cond = lazy(np.arange(2)) > 0
    with pytest.raises(TypeError, match=r"array itself, as in x\[cond\] = v"):
        lazy(x)[cond] = 0
    x[cond] = 0
    assert x.tolist() == [[1, 1], [0, 0]]


def test_other_attributes_of_an_array_name_evaluate():
    for expression in (lazy([1]), lazy([1]) > 0):
        missing = [name for name in set(dir(np.ndarray)) - set(dir(expression)) if name[0] != "_"]
        assert {"reshape", "tolist", "real", "cumsum", "flags"} <= set(missing)
        for name in missing:
            with pytest.raises(AttributeError, match=rf"'{name}'.*evaluate"):
                getattr(expression, name)


def test_an_expression_keeps_its_shape_when_its_array_is_reshaped():
    x = np.arange(6)
    expression = lazy(x) + x
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        x.shape = (2, 3)
    assert evaluate(expression).tolist() == [0, 2, 4, 6, 8, 10]


def test_evaluate_gives_a_new_array_and_asarray_a_view_of_a_bare_one():
    x = np.arange(6).reshape(2, 3).T
    for value in (x, lazy(x), lazy(x).astype(x.dtype), +lazy(x), x.tolist()):
        assert_exact(evaluate(value), x.copy())
        assert not np.shares_memory(evaluate(value), x)
    assert np.shares_memory(np.asarray(lazy(x)), x)
    assert not np.shares_memory(np.array(lazy(x)), x)
    assert_exact(evaluate(lazy(2) * 3), np.array(6))
    with pytest.raises(ValueError, match="copy=False"):
        np.asarray(lazy(x) + 1, copy=False)


def test_evaluate_into_any_layout_and_byte_order(engine, rng):
    x = arrays.draw(rng, (5, 6, 7), np.float32, special=False)
    for layout in arrays.WRITEABLE_LAYOUTS:
        for dtype in (x.dtype, x.dtype.newbyteorder()):
            out = arrays.blank(x.shape, dtype, layout)
            assert evaluate(lazy(x) * 2, out=out) is out
            arrays.assert_same_values(out.astype(x.dtype), x * 2)


def test_evaluate_into_its_own_arrays(engine, rng):
    values = rng.random((40, 40))
    for dtype in (values.dtype, values.dtype.newbyteorder()):
        for build in (lambda x: x * x + x, lambda x: x - x.T, lambda x: x[::-1] / x[0] + x[:, :1]):
            x = values.astype(dtype)
            evaluate(build(lazy(x)), out=x)
            arrays.assert_same_values(x.astype(float), build(values))


@pytest.mark.parametrize("op", cyops.list_ops(), ids=lambda op: op.name)
def test_every_op_takes_an_expression_wherever_it_takes_an_array(rng, op):
    x = rng.integers(-3, 4, (5, 5))
    others = {
        "boolean_mask": lambda x: (x[0] % 2 == 0,),
        "matrix_band_part": lambda x: (1, 2),
        "matrix_set_diag": lambda x: (x[0] + 1,),
        "quantile": lambda x: (0.25,),
        "where": lambda x: (x + 1, x[0] / 2),
    }.get(op.name, lambda x: ())
    given, plain = ((each * 2 - each.T, *others(each)) for each in (lazy(x), x))
    assert_exact(op.function(*given), op.function(*plain))
    assert cyops.infer(op, *given) == cyops.infer(op, *plain)


@pytest.mark.parametrize(
    "call",
    [
        cyops.argwhere,
        cyops.bounding_box,
        cyops.is_sorted,
        cyops.nonzero,
        lambda x: cyops.count_nonzero(x, 0),
        lambda x: cyops.find_last(x, 1),
        lambda x: cyops.first_unsorted(x, 0),
        lambda x: cyops.boolean_mask(x, x > 0),
        lambda x: cyops.boolean_mask(x, x[0] > 0, 1),
        lambda x: cyops.where(x > 0, x + 1, x - 1, out=OUT),
        lambda x: evaluate(x, out=OUT),
    ],
)
def test_ops_compute_an_expression_as_they_scan(call):
    x = lazy(np.zeros(OUT.shape, OUT.dtype, order="F"))
    with formulas_inline():
        assert peak_bytes(lambda: call(abs(x - x[0]) * 2)) < OUT.size


OUT = np.empty((2048, 1024))


def test_swapped_arguments_of_boolean_mask_get_a_hint():
    x = np.arange(3.0)
    for cond in (x > 0, lazy(x) > 0, [True, False, True]):
        with pytest.raises(TypeError, match=r"^boolean_mask: .*swap them"):
            cyops.boolean_mask(cond, x)


def test_metadata_of_a_dtype_reaches_no_later_call():
    calls = (
        lambda x: evaluate(lazy(x)),
        lambda x: lazy(x) + 1,
        lambda x: -lazy(x),
        lambda x: evaluate(lazy(x) * x),
        lambda x: lazy(np.ones(2)).astype(x.dtype),
        lambda x: lazy(x)[0, 0],
        lambda x: cyops.where(x, x, 0),
        lambda x: cyops.where(x, x, x.copy()),
        lambda x: cyops.boolean_mask(lazy(x) + 1, [True, False]),
        lambda x: cyops.argwhere(x, dtype=x.dtype if x.dtype.kind == "i" else int),
        lambda x: cyops.trace(x[None]),
    )
    for code in ("i8", "f4", "g"):
        for call in calls:
            call(np.ones((2, 2), np.dtype(code, metadata={"unit": "m"})))
            assert call(np.ones((2, 2), code)).dtype.metadata is None


def test_equal_scalars_of_another_type_or_sign_are_not_confused():
    x = np.array([1, 2], np.int8)
    for scalar in (1, 1.0, True, np.int64(1), np.float32(1), 0, 0.0, -0.0, np.float16(-0.0)):
        assert_exact(evaluate(lazy(x) * scalar), x * scalar)


def test_equal_times_in_other_units_are_not_confused():
    x = np.array([1, 2], "M8[s]")
    for span in (np.timedelta64(1, "s"), np.timedelta64(1000, "ms"), np.timedelta64(1, "ms")):
        assert_exact(evaluate(lazy(x) + span), x + span)


def test_a_choice_is_not_confused_with_one_whose_arrays_recur():
    x, y = lazy(np.array([1, -2])), lazy(np.array([-3, 4]))
    for _ in range(2):
        assert cyops.where(x > 0, x * 2, 0).tolist() == [2, 0]
        assert cyops.where(x > 0, y * 2, 0).tolist() == [-6, 0]


@pytest.mark.parametrize(
    ("build", "formula"),
    [
        (lambda x, y: x, "a"),
        (lambda x, y: abs(x - y) > 0.5, "abs(a - b) > 0.5"),
        (lambda x, y: ~((x & 6) == 0) | (x > y), "(~((a & 6) == 0)) | (a > b)"),
        (lambda x, y: np.hypot(2 - x, y.astype("f4")), "hypot(2 - a, float32(b))"),
    ],
)
def test_repr_shows_the_formula(build, formula):
    with formulas_inline():
        expression = build(lazy(np.arange(3000)), lazy(np.ones(3000)))
    name = type(expression).__name__
    about = f"of shape (3000,) and dtype {expression.dtype}"
    assert repr(expression) == f"<cyops.{name} {about}: {formula}>"


@pytest.mark.parametrize(
    "build",
    [
        lambda x: x,
        lambda x: x**2 + 2.0**x - x[0],
        lambda x: (x > 2.5) | (x == 1000) | x.isin(range(7, 40)),
        lambda x: x.clip(2, 5).astype(np.float16).isclose(3),
        lambda x: (
            x.astype("m8[s]") + np.timedelta64(1, "ms") > np.timedelta64(1, "Y").astype("m8[D]")
        ),
        lambda x: x.astype(str).isin(["1"]),
    ],
)
def test_pickles_and_copies(build):
    expression = build(lazy(np.arange(12, dtype=np.int8).reshape(3, 4)))
    for twin in (pickle.loads(pickle.dumps(expression)), copy.deepcopy(expression)):
        assert type(twin) is type(expression)
        assert_exact(evaluate(twin), evaluate(expression))
