"""Memory lives at least as long as in the plain function, since code in C may have its address."""

import weakref

import numpy as np
import pytest

import cyops
from tests.support.fused_calls import check, defined, fused
from tests.support.isolation import needs_posix, run_function

X = np.arange(100.0)


@pytest.mark.parametrize(
    "body",
    [
        "y = x * 2; seen = ref(y)",
        "y = x * 2; np.sort(y); seen = ref(y)",
        "y = x * 2; seen = ref(y[1:].base)",
        "ys = [x * 2, x + 1]; seen = ref(ys[0])",
        "ys = [x * 2, np.sort(x)]; seen = ref(ys[1])",
        "y = x * 2; seen = (lambda z: ref(z))(y)",
        "return (lambda y: ref(y)() is not None)(x * 2)",
    ],
)
def test_a_variable_holds_its_array_after_its_last_read(body):
    assert check(defined(f"def f(x):\n  {body}\n  return seen() is not None", ref=weakref.ref), X)


def drop_the_owner(body):
    source = f"""
        from multiprocessing.shared_memory import SharedMemory
        class Image:
            def __init__(self):
                self.memory = SharedMemory(create=True, size=8 * 2**16)
                self.memory.unlink()
                self.pixels = np.ndarray(2**16, buffer=self.memory.buf)
        def read(): image = Image(); return image.pixels + 1
        def f(): {body}; return y.sum()
    """
    assert fused(defined(source))() == 2**16


def drop_the_owner_in_each_way():
    drop_the_owner("y = read()")
    drop_the_owner("y = [i.pixels + 1 for i in [Image(), Image()]][0]")
    drop_the_owner("y = {0: i.pixels + 1 for i in [Image()] if i}[0]")
    drop_the_owner("i = Image(); y = (i.pixels + 1, (i := None))[0]")
    drop_the_owner("y = Image(); y = y.pixels + 1")
    drop_the_owner("image = Image(); y = image.pixels + 1; del image")
    drop_the_owner("image = Image(); y = [image.pixels + 1]; image = 0; y = y[0]")
    drop_the_owner("image = Image(); y = np.ones(2**16); y += image.pixels; image = None")
    drop_the_owner("i = Image(); y = np.ones(2**16); m = y > 0; y[m] = i.pixels[m] + 1; i = 0")


@needs_posix
def test_a_result_does_not_outlive_the_owner_of_its_memory():
    run_function(drop_the_owner_in_each_way)


@pytest.mark.parametrize("leave", ["return y", "break", "raise KeyError"])
def test_a_generator_that_is_left_early_cannot_change_a_result(leave):
    source = f"""
        def frames(x):
            try: yield x
            finally: x[:] = 0
        def first(x):
            try:
                for frame in frames(x):
                    y = frame + 1
                    {leave}
            except KeyError: pass
            return y
        def f(x): return first(x).max()
    """
    assert check(defined(source), X) == 100


def test_nor_can_one_that_goes_with_a_helpers_variables():
    source = """
        def frames(x):
            try: yield x
            finally: x[:] = 0
        def first(x): them = frames(x); return next(them) + 1
        def f(x): return first(x).max()
    """
    assert check(defined(source), X) == 100


def test_lent_memory_is_fused_where_no_variable_could_own_it():
    function = fused(defined("def f(x): y = x * 2; z = y + 1; return z.max()"))
    lent = np.frombuffer(X.tobytes())
    assert [step.call for step in cyops.explain(function, lent).steps] == ["max"]
