"""Looking ops up by name and by libnd4j's synonyms."""

import pytest

import cyops
from tests.support.differential import OPS, ORDER_OPS, REDUCTIONS

SYNONYMS = {
    "diag": ("MatrixDiag",),
    "diag_part": ("DiagPart",),
    "matrix_set_diag": ("MatrixSetDiag",),
    "matrix_band_part": ("band_part",),
    "where": ("Where",),
}
INTEGER_NAMES = {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
FLOAT_NAMES = {"float16", "bfloat16", "float32", "float64"}
COMPLEX_NAMES = {"complex64", "complex128"}
TIME_NAMES = {"datetime64", "timedelta64"}
DTYPE_NAMES = {"bool", *INTEGER_NAMES, *FLOAT_NAMES, *COMPLEX_NAMES, *TIME_NAMES}
UNSUPPORTED = {
    **dict.fromkeys(("trace", "sum"), frozenset({"datetime64"})),
    **dict.fromkeys((*ORDER_OPS, "min", "max", "argmin", "argmax"), COMPLEX_NAMES),
    **dict.fromkeys(("var", "std", "describe", "median", "quantile"), COMPLEX_NAMES | TIME_NAMES),
    "mean": TIME_NAMES,
}


def test_list_ops_gives_every_op_by_name():
    assert cyops.list_ops() == tuple(cyops.get_op(name) for name in sorted(OPS + REDUCTIONS))


@pytest.mark.parametrize("name", OPS + REDUCTIONS)
def test_an_op_describes_itself(name):
    op = cyops.get_op(name)
    assert isinstance(op, cyops.Op)
    assert op.name == name
    assert op.function is getattr(cyops, name)
    assert op.synonyms == SYNONYMS.get(name, ())
    assert isinstance(op.dtypes, tuple)
    assert sorted(op.dtypes) == sorted(DTYPE_NAMES - UNSUPPORTED.get(name, set()))


def test_synonyms_serve_for_lookup_only():
    for name, (synonym,) in SYNONYMS.items():
        assert cyops.get_op(synonym) == cyops.get_op(name)
        assert not hasattr(cyops, synonym)


@pytest.mark.parametrize(
    ("misspelt", "nearest"),
    [("trcae", "trace"), ("arg_where", "argwhere"), ("is_nondecreasing", "is_non_decreasing")],
)
def test_an_unknown_name_suggests_the_nearest(misspelt, nearest):
    with pytest.raises(KeyError, match=rf"{misspelt}.*\b{nearest}\b"):
        cyops.get_op(misspelt)


@pytest.mark.parametrize("name", ["", "zzzzzz", "lazy", "infer"])
def test_only_ops_are_found(name):
    with pytest.raises(KeyError):
        cyops.get_op(name)
