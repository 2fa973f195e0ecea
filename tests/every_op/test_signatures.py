"""The public surface is exactly the documented one."""

import inspect
import pickle

import numpy as np
import pytest

import cyops
from tests import oracles
from tests.differential import OPS, REDUCTIONS

OTHER_NAMES = (
    "ArraySpec",
    "Condition",
    "Lazy",
    "Op",
    "Summary",
    "get_config",
    "get_num_threads",
    "get_op",
    "infer",
    "lazy",
    "list_ops",
    "set_num_threads",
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
    assert parameters(getattr(cyops, name)) == parameters(getattr(oracles, name))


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
