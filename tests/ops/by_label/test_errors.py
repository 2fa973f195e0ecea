"""What `by=` and `groups=` refuse, and what `infer` tells of them."""

import numpy as np
import pytest

import cyops
from cyops import ArraySpec, lazy
from tests.support.label_oracle import DTYPES, op
from tests.support.memory import peak_bytes

X, KEY = np.array([1.0, 2.0, 4.0]), np.array([0, 2, 1])
every_op = pytest.mark.parametrize("name", DTYPES)
REFUSED = [
    ({"by": X}, TypeError, r"\.bin"),
    ({"by": np.array(["a", "b", "a"])}, TypeError, "return_inverse"),
    ({"by": KEY.astype("M8[D]")}, TypeError, r"\.bin"),
    ({"by": KEY.astype("m8[s]")}, TypeError, r"\.bin"),
    ({"by": (KEY, X)}, TypeError, "integers or bools"),
    ({"by": [KEY, KEY]}, TypeError, "tuple"),
    ({"by": [lazy(KEY)]}, TypeError, "tuple"),
    ({"by": (0, 2, 1)}, TypeError, "list"),
    ({"by": ()}, TypeError, "list"),
    ({"by": KEY[:2]}, ValueError, "broadcast"),
    ({"by": KEY[:, None]}, ValueError, "same number of axes"),
    ({"groups": 3}, ValueError, "needs by="),
    ({"by": KEY, "groups": -1}, ValueError, "negative"),
    ({"by": KEY, "groups": 2.5}, TypeError, "groups"),
    ({"by": KEY, "groups": (3, 3)}, ValueError, "each of the 1 keys"),
    ({"by": lazy(X).bin([0, 9]), "groups": (3, 3)}, ValueError, "each of the 1 keys"),
]


@every_op
def test_bad_arguments(name):
    for options, error, words in REFUSED:
        with pytest.raises(error, match=f"^{name}: .*{words}") as from_op:
            op(name)(X, **options)
        with pytest.raises(error) as from_infer:
            cyops.infer(name, X, *[0.5] * (name == "quantile"), **options)
        assert str(from_infer.value) == str(from_op.value)


@every_op
def test_a_label_beyond_the_groups_is_shown(name):
    for label in (3, 2**31, 2**32, 2**40, 2**63 - 1, np.uint64(2**64 - 1)):
        key = np.array([0, label, 1], type(label))
        for by in (key, (KEY, key), (key, KEY)):
            with pytest.raises(ValueError, match=f"label {label} is beyond the 3 groups"):
                op(name)(X, by=by, groups=3)


def test_a_label_that_is_left_out_may_be_anything():
    key = np.array([0, 2**40, 1])
    for name in ("sum", "median"):
        assert op(name)(X, by=key, groups=2, where=key < 2).tolist() == [1, 4]
        assert op(name)([1, np.nan, 4], by=key, groups=2, nan="omit").tolist() == [1, 4]
        assert op(name)(X, by=(key, [0, -1, 0]), groups=(2, 1)).tolist() == [[1], [4]]


@every_op
def test_labels_that_are_names_are_refused_before_anything_is_allocated(name):
    edges = np.arange(5000)
    keys = [0, 2**40, 1], np.uint64([0, 1, 2**64 - 1]), ([0, 1, 5000],) * 2
    keys += (([-1, -1, -1], [0, 1, 2**63 - 1]),)

    def refuse():
        for by in (*keys, (lazy(X).bin(edges),) * 2):
            with pytest.raises(ValueError, match=r"return_inverse=True.*groups="):
                op(name)(X, by=by)

    assert peak_bytes(refuse) < 2**20


def test_a_large_result_may_be_asked_for():
    assert cyops.infer("sum", X, by=KEY, groups=2**25).shape == (2**25,)


def test_an_empty_group_is_named():
    with pytest.raises(ValueError, match="group 1 is empty"):
        cyops.min([1, 2], by=[0, 2])
    with pytest.raises(ValueError, match="group 1, 0 is empty"):
        cyops.max(np.ones((2, 3), int), 1, by=([0, 0, 1], [0, 1, 1]))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("sum", object), ("argmin", "U1"), ("var", "c16"), ("mean", "m8[s]"), ("median", "m8[s]")],
)
def test_dtypes_without_a_kernel(name, dtype):
    with pytest.raises(TypeError, match="by= does not apply"):
        op(name)(KEY.astype(dtype), by=KEY)


def test_categories():
    pd, pl, pa = map(pytest.importorskip, ("pandas", "polars", "pyarrow"))
    column = pd.Series([10, 30, 10], dtype="category")
    coded = pl.Series(["a", "b", "a"], dtype=pl.Categorical), pa.array(KEY).dictionary_encode()
    for by in (column, column.array, pd.CategoricalIndex(column), *coded):
        with pytest.raises(TypeError, match=r"\.cat\.codes"):
            cyops.sum(X, by=by)
    assert cyops.sum(X, by=column.cat.codes).tolist() == [5, 2]


def test_keys_with_another_index_are_refused():
    pd = pytest.importorskip("pandas")
    x, key = pd.Series(X), pd.Series(KEY)
    assert cyops.sum(x, by=key).tolist() == [1, 4, 2]
    for by in (key[::-1], (KEY, key[::-1]), lazy(x[::-1]).bin([0, 9])):
        with pytest.raises(ValueError, match="labels"):
            cyops.sum(x, by=by)


def test_infer():
    x, key = ArraySpec((None, 4, 5), "f4"), ArraySpec((4, 5), "i2")
    assert cyops.infer("mean", x, (1, 2), by=key) == ArraySpec((None, None), "f4")
    assert cyops.infer("argmax", x, 1, by=key, groups=7) == ArraySpec((None, 7, 5), "i8")
    assert cyops.infer("count_nonzero", x, by=(key, ArraySpec((5,), bool))).shape == (None, 2)
    assert cyops.infer("quantile", X, [0, 1], by=lazy(X).bin([0, 1, 2, 3])).shape == (2, 3)
    assert cyops.infer("describe", X, by=KEY)[0] == ArraySpec((None,), "i8")
    assert cyops.infer("min", np.ones(0, int), by=KEY[:0]).shape == (None,)
