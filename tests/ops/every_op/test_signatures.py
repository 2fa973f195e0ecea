"""The public surface is exactly the documented one."""

import ast
import inspect
import pickle
from pathlib import Path

import numpy as np
import pytest

import cyops
from tests.support import oracles
from tests.support.differential import OPS, REDUCTIONS

OTHER_NAMES = (
    "ArraySpec",
    "Comparison",
    "Condition",
    "Explanation",
    "Lazy",
    "Op",
    "Summary",
    "compare",
    "explain",
    "fuse",
    "get_config",
    "get_num_threads",
    "get_op",
    "infer",
    "lazy",
    "list_ops",
    "set_num_threads",
    "unfused",
)


def parameters(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


def test_all_lists_the_public_names_and_nothing_else_is_public():
    expected = sorted(OPS + OTHER_NAMES)
    assert sorted(name for name in cyops.__all__ if name != "__version__") == expected
    public = [name for name in dir(cyops) if not name.startswith("_")]
    assert public == sorted([*expected, *REDUCTIONS])


@pytest.mark.parametrize("name", [name for name in OPS if name != "where"])
def test_an_op_has_the_signature_of_its_oracle(name):
    own = [each for each in parameters(getattr(cyops, name)) if each[0] not in ("by", "groups")]
    assert own == parameters(getattr(oracles, name))  # tests/ops/by_label has its own oracle


def test_the_stub_has_each_public_name_with_parameters_that_exist():
    stub = ast.parse(Path(cyops.__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
    names = {each.asname for each in ast.walk(stub) if isinstance(each, ast.alias)}
    for function in (each for each in stub.body if isinstance(each, ast.FunctionDef)):
        names.add(function.name)
        spelled = {each.arg for each in (*function.args.args, *function.args.kwonlyargs)}
        assert spelled <= inspect.signature(getattr(cyops, function.name)).parameters.keys()
    assert names - {None, "np"} == {name for name in dir(cyops) if not name.startswith("_")}


def test_where_takes_one_or_three_arrays_by_position():
    # The defaults that stand for an absent `x` and `y` are private.
    actual, expected = parameters(cyops.where), parameters(oracles.where)
    assert [p[:2] for p in actual] == [p[:2] for p in expected]
    assert actual[-1] == expected[-1]


@pytest.mark.parametrize("name", OPS + REDUCTIONS + OTHER_NAMES)
def test_public_objects_know_their_name_and_pickle_by_it(name):
    public = getattr(cyops, name)
    assert public.__name__ == name
    assert pickle.loads(pickle.dumps(public)) is public


def test_options_may_be_passed_by_keyword():
    x = np.arange(9).reshape(3, 3)
    assert cyops.matrix_band_part(x, num_lower=0, num_upper=0).sum() == cyops.trace(x, offset=0)
    assert cyops.ArraySpec(shape=(3, 3), dtype=x.dtype) == cyops.infer("triu", x, k=1)


def test_version():
    assert np.lib.NumpyVersion(cyops.__version__) > "0.0.0"
