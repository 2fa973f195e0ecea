"""Properties over values that Hypothesis chooses, and shrinks when one fails."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import cyops
from cyops import _runtime
from tests.support import arrays, oracles
from tests.support.differential import COMPARISONS, CONNECTIVES, NAN_RULES, PREDICATES, check
from tests.support.twice import assert_exact

pytestmark = pytest.mark.filterwarnings("ignore:(invalid value|overflow) encountered")

engines = st.fixed_dictionaries(
    {
        "simd": st.sampled_from(cyops.get_config()["simd_available"]),
        "threads": st.sampled_from([1, 3]),
        "tile_bytes": st.sampled_from([None, 64, 256]),
    }
)
comparisons = st.sampled_from(COMPARISONS)
connectives = st.sampled_from(CONNECTIVES)
predicates = st.sampled_from(PREDICATES)
python_numbers = st.one_of(
    st.booleans(), st.integers(-(2**63), 2**63 - 1), st.floats(), st.complex_numbers()
)
offsets = st.integers(-6, 6) | st.integers()


def shapes(min_dims=0):
    return hnp.array_shapes(min_dims=min_dims, max_dims=3, min_side=0, max_side=9)


@st.composite
def awkward_arrays(draw, dtypes=arrays.DTYPES, shape=None, special=True):
    """Draw the dtype, shape and layout, and a seed for the values, which is much the quickest."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    shape = draw(shapes() if shape is None else shape)
    x = arrays.draw(rng, shape, draw(st.sampled_from(dtypes)), special=special)
    return arrays.arrange(x, draw(st.sampled_from(list(arrays.LAYOUTS))))


@st.composite
def comparable_operands(draw, shape):
    """Draw an array and something that NumPy can compare it with, both broadcasting to `shape`."""
    fitting = st.tuples(*(st.sampled_from([n, 1]) for n in shape))
    fitting |= st.just(shape[1:]) | st.just(())
    kind = draw(st.sampled_from(["number", "number", "number", "M8", "m8"]))
    if kind == "number":
        operands = awkward_arrays(arrays.NUMBERS, fitting)
        scalars = python_numbers | awkward_arrays(arrays.NUMBERS, st.just(())).map(lambda x: x[()])
    else:
        units = ["W", "D", "s", "ns"] + (["Y", "M"] if kind == "M8" else [])
        operands = awkward_arrays([f"{kind}[{unit}]" for unit in units], fitting, special=False)
        ticks = st.integers(-100, 100) | st.just("NaT")
        scalars = st.builds(np.dtype(kind).type, ticks, st.sampled_from(units))
    return draw(operands), draw(scalars | operands)


@st.composite
def expressions(draw, shape, depth=2):
    """Draw a function that builds a condition from a library's `lazy`."""
    form = draw(st.sampled_from(["left", "right", "both", "predicate"] + ["not", "join"] * depth))
    if form in ("not", "join"):
        first = draw(expressions(shape, depth - 1))
        if form == "not":
            return lambda lazy: ~first(lazy)
        connect, second = draw(connectives), draw(expressions(shape, depth - 1))
        return lambda lazy: connect(first(lazy), second(lazy))
    x, other = draw(comparable_operands(shape))
    test = draw(predicates if form == "predicate" else comparisons)
    return {
        "left": lambda lazy: test(lazy(x), other),
        "right": lambda lazy: test(other, lazy(x)),
        "both": lambda lazy: test(lazy(x), lazy(other)),
        "predicate": lambda lazy: test(lazy(x)),
    }[form]


@settings(max_examples=400)
@given(shapes().flatmap(expressions), engines)
def test_a_condition_has_the_truth_of_the_same_expression_in_numpy(expression, engine):
    with _runtime.forced(**engine):
        check("argwhere", expression)
        mask = np.asarray(expression(cyops.lazy))
        assert_exact(mask, np.array(expression(oracles.lazy), order="C"))


@settings(max_examples=300)
@given(
    st.sampled_from(arrays.INTEGERS + arrays.FLOATS),
    st.integers(-(2**63), 2**63 - 1) | st.integers(-70_000, 70_000) | st.floats(),
    st.sampled_from([lambda weak: weak, lambda weak: np.array(weak)[()]]),
    comparisons,
)
def test_values_next_to_a_scalar_fall_on_the_right_side_of_it(dtype, number, spell, compare):
    # Stepping the bits by one reaches the neighbours of an integer and of a float alike.
    nearest = np.array([number]).astype(dtype).view(f"i{dtype.itemsize}")
    x = (nearest + np.arange(-2, 3, dtype=nearest.dtype)).view(dtype)
    check("flatnonzero", lambda lazy: compare(lazy(x), spell(number)))


@given(awkward_arrays(shape=shapes(min_dims=1)), engines)
def test_the_scans_agree_with_each_other(x, engine):
    with _runtime.forced(**engine):
        flat, coordinates = cyops.flatnonzero(x), cyops.argwhere(x)
        assert np.array_equal(coordinates.T, cyops.nonzero(x))
        assert np.array_equal(coordinates.T, np.unravel_index(flat, x.shape))
        ends = (flat[0], flat[-1]) if flat.size else (-1, -1)
        assert (cyops.find_first(x), cyops.find_last(x)) == ends
        assert cyops.count_nonzero(x[cyops.bounding_box(x)]) == flat.size
        assert cyops.count_nonzero(x, 0).sum() == flat.size


@given(
    hnp.arrays(hnp.floating_dtypes() | hnp.integer_dtypes() | hnp.datetime64_dtypes(), shapes(1)),
    engines,
)
def test_what_numpy_sorts_is_sorted_with_nan_last(x, engine):
    with _runtime.forced(**engine):
        assert cyops.is_sorted(np.sort(x, axis=0), 0, nan="last").all()
        assert cyops.is_sorted(np.unique(x), strict=True, nan="last")
        if x.dtype.kind == "f":
            assert cyops.is_sorted(-np.sort(-x), -1, descending=True, nan="last").all()


@given(awkward_arrays(arrays.ORDERED), st.booleans(), st.sampled_from(NAN_RULES))
def test_first_unsorted_ends_the_longest_sorted_prefix(x, strict, nan):
    end = cyops.first_unsorted(x, strict=strict, nan=nan)
    assert cyops.is_sorted(x, strict=strict, nan=nan) == (end == -1)
    if end != -1:
        assert cyops.is_sorted(x.ravel()[:end], strict=strict, nan=nan)
        assert not cyops.is_sorted(x.ravel()[: end + 1], strict=strict, nan=nan)


@given(awkward_arrays(shape=shapes(min_dims=1)), st.integers(-6, 6), engines)
def test_matrix_diag_part_undoes_matrix_diag(v, offset, engine):
    with _runtime.forced(**engine):
        matrices = check("matrix_diag", v, offset)
        assert np.array_equal(
            cyops.matrix_diag_part(matrices, offset), v, equal_nan=arrays.has_nan(v.dtype)
        )


@given(awkward_arrays(arrays.INTEGERS, shapes(min_dims=2)), offsets, engines)
def test_two_triangles_make_up_the_matrix(x, k, engine):
    with _runtime.forced(**engine):
        assert np.array_equal(cyops.triu(x, k) + cyops.tril(x, k - 1), x)
        assert np.array_equal(cyops.triu(x, k), cyops.tril(x.mT, -k).mT)


@given(awkward_arrays(arrays.INTEGERS, shapes(min_dims=2)), offsets, engines)
def test_trace_sums_the_diagonal_that_was_set(x, offset, engine):
    with _runtime.forced(**engine):
        length = cyops.matrix_diag_part(x, offset).shape[-1]
        assert np.all(cyops.trace(cyops.matrix_set_diag(x, 3, offset), offset) == 3 * length)
