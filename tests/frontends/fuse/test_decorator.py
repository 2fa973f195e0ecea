import asyncio
import copy
import functools
import inspect
import pickle
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cyops
from tests.support.fused_calls import check, defined, fused, is_on_kernels

X = np.arange(6.0)


@cyops.fuse(min_size=0)
def scaled(x: np.ndarray, /, by: float = 2, *, plus=1) -> np.ndarray:
    """Its docstring."""
    return x * by + plus


class Base:
    def shift(self):
        return 1


class Holder(Base):
    def __init__(self):
        self.data, self.__hidden = X, 3

    @cyops.fuse(min_size=0)
    def shift(self):
        return self.data * self.__hidden + super().shift()

    @cyops.fuse(min_size=0)
    @classmethod
    def named(cls, x):
        return cls.__name__, (x + 1).sum()

    @staticmethod
    @cyops.fuse(min_size=0)
    def doubled(x):
        return x * 2

    @property
    @cyops.fuse(min_size=0)
    def total(self):
        return (self.data + 1).sum()


def test_it_looks_like_the_function():
    plain = scaled.__wrapped__
    assert (scaled.__name__, scaled.__doc__, scaled.__module__) == (
        "scaled",
        plain.__doc__,
        __name__,
    )
    assert inspect.signature(scaled) == inspect.signature(plain)
    assert inspect.getsource(scaled) == inspect.getsource(plain)
    assert scaled(X, plus=0, by=3).tolist() == plain(X, plus=0, by=3).tolist()
    assert copy.deepcopy(scaled) is scaled
    with pytest.raises(TypeError, match=r"scaled\(\) missing"):
        scaled()


def test_methods_of_every_kind():
    holder = Holder()
    assert holder.shift().tolist() == Holder.shift(holder).tolist() == (X * 3 + 1).tolist()
    assert (Holder.named(X), holder.doubled(X)[1], holder.total) == (("Holder", 21), 2, 21)
    assert is_on_kernels(holder.shift)
    assert fused(Base().shift)() == 1


def test_a_closure_is_shared_with_the_plain_function():
    count, factor = 0, 2

    def f(x):
        nonlocal count
        count += 1
        return x * factor

    function, factor = fused(f), 5
    assert (function(X)[1], f(X)[1], count) == (5, 5, 2)


def test_lambdas_on_one_line_are_told_apart():
    first, second, third = (lambda x: x + 1), (lambda x: x * 3), (lambda a: lambda x: x - a)(4)
    assert [check(each, X)[2] for each in (first, second, third)] == [3, 6, -2]


def test_recursion_and_wrappers():
    @fused
    def power(x, n):
        return x * power(x, n - 1) if n else x * 0 + 1

    @functools.wraps(scaled.__wrapped__)
    def wrapper(x):
        return x - 1

    assert power(X, 3).tolist() == (X**3).tolist()
    assert check(wrapper, X)[0] == -1


def test_it_pickles_by_name_or_by_value():
    cloudpickle = pytest.importorskip("cloudpickle")
    assert pickle.loads(pickle.dumps(scaled)) is scaled
    assert pickle.loads(pickle.dumps(Holder().shift))()[1] == 4
    assert pickle.loads(cloudpickle.dumps(fused(Base.shift)))(None) == 1
    factor = 7
    again = pickle.loads(cloudpickle.dumps(fused(lambda x: x * factor)))
    assert again(X)[1] == 7
    assert is_on_kernels(again, X)


def generator():
    yield


@pytest.mark.parametrize(
    "refused", [generator, asyncio.sleep, np.add, len, Base, functools.partial(scaled), 3]
)
def test_what_is_no_plain_function_is_refused(refused):
    with pytest.raises(TypeError, match="fuse"):
        cyops.fuse(refused)


@pytest.mark.parametrize(("size", "error"), [(-1, ValueError), (1.5, TypeError)])
def test_a_bad_size_is_refused(size, error):
    with pytest.raises(error, match="min_size"):
        cyops.fuse(min_size=size)


def test_without_its_source_it_warns_once_and_runs_unchanged():
    with pytest.warns(RuntimeWarning, match="source cannot be found") as caught:
        function = cyops.fuse(eval(compile("lambda x: x + 1", "<nowhere>", "eval")))
        assert function(X)[0] == function(X)[0] == 1
    assert [each.filename for each in caught] == [__file__]


def test_a_source_that_was_edited_is_not_used(tmp_path):
    path, names = tmp_path / "edited.py", {}
    exec(compile("def f(x):\n    return x + 1\n", path, "exec"), names)
    path.write_text("def f(x):\n    return x + 2\n")
    with pytest.warns(RuntimeWarning, match="has changed"):
        assert cyops.fuse(names["f"])(X)[0] == 1


def test_a_traceback_shows_the_users_line_alone():
    function = fused(defined("def f(x):\n    y = x + 1\n    return y + x[:2]\n"))
    with pytest.raises(ValueError, match="broadcast") as caught:
        function(X)
    assert [frame.line for frame in traceback.extract_tb(caught.tb)[1:]] == ["return y + x[:2]"]


def test_threads_are_independent():
    @fused
    def f(x):
        for _ in range(30):
            y = x * 2
            x += 1
            x = y - x + 2
        return x

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(f, [np.full(999, float(start)) for start in range(16)]))
    assert [set(each) for each in results] == [{start + 30} for start in range(16)]


def test_small_arrays_and_other_containers_are_left_alone():
    assert cyops.explain(lambda x: (x * 2).sum(), X).steps == ()
    pd = pytest.importorskip("pandas")
    series = pd.Series([1, 2, np.nan, 4])
    assert fused(lambda s, x: (s + x[:4] * 2).std())(series, X) == (series + X[:4] * 2).std()
    assert isinstance(fused(lambda x: cyops.lazy(x) + x * 2)(X), cyops.Lazy)


@fused
def test_pytest_still_explains_an_assertion():
    with pytest.raises(AssertionError, match="== 7"):
        assert (X + 1).max() == 7


def test_threads_may_write_different_items_of_one_array():
    @fused
    def count_up(out, is_mine):
        for _ in range(200):
            out[is_mine] += 1

    out, owners = np.zeros(50_000), np.arange(50_000) % 3
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(count_up, [out] * 3, [owners == each for each in range(3)]))
    assert set(out) == {200}
