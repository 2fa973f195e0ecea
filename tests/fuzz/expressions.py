"""Random expressions, with the values that NumPy gives for them, as arguments of the ops."""

import contextlib
import inspect
import math
import operator
from typing import NamedTuple

import numpy as np

import cyops
from tests.support import arrays, exact_times, oracles
from tests.support.differential import COMPARISONS, CONNECTIVES

UFUNCS = sorted(
    {
        each
        for each in vars(np).values()
        if isinstance(each, np.ufunc) and each.nout == 1 and each.signature is None
    },
    key=lambda ufunc: ufunc.__name__,
)
# Their zeros may have either sign.
EXTREMES = (np.minimum, np.maximum, np.fmin, np.fmax)
# These would show which NaN an earlier step gave.
_SHOW_NANS = (np.signbit, np.copysign, np.fmin, np.fmax)
_STEP_UFUNCS = [each for each in UFUNCS if each not in _SHOW_NANS]
# These ignore a quiet NaN at times. Whether a cast from 16 bits quiets one depends on the CPU.
_SHOW_SIGNALLING = (operator.pow, np.power, np.float_power, np.hypot)
_ARITHMETIC = (operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv)
_OPERATORS = (*_ARITHMETIC * 2, operator.mod, operator.pow, operator.lshift, operator.rshift)
_SCALARS = (True, 0, 1, 2, -1, 3, 100, 0.5, 2.0, -0.0, 0.1, 1e30, math.inf, math.nan, 1j)
_TIME_UNITS = ("Y", "M", "W", "D", "h", "s", "25ms", "us", "ns")
_COMPARING_UFUNCS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)
_AS_COMPARING_UFUNC = dict(
    zip((*COMPARISONS, *_COMPARING_UFUNCS), _COMPARING_UFUNCS * 2, strict=True)
)


class _Term(NamedTuple):
    """`function` takes the earlier terms at `arguments`. A leaf's takes `lazy`."""

    function: object
    arguments: tuple
    shape: tuple
    values: object  # as NumPy has them, spread over the whole shape; or a scalar


def _is_half_with_nan(term):
    values = np.asarray(term.values)
    return values.dtype in arrays.FLOATS and values.itemsize == 2 and np.isnan(values).any()


def _two_dtypes(draw):
    if draw.chance(0.1):
        return [np.dtype(f"{draw.pick('MMm')}8[{draw.pick(_TIME_UNITS)}]") for _ in range(2)]
    return [draw.pick(arrays.DTYPES) for _ in range(2)]


def _apply(function, inputs):
    """NumPy may wrap a time when it changes its unit, so Python's integers do that part."""
    times = [each.dtype for each in inputs if hasattr(each, "dtype") and each.dtype.kind in "mM"]
    if len(set(map(np.datetime_data, times))) < 2:
        return function(*inputs)
    if function.__name__ == "isclose":
        raise ValueError  # its tolerance is in the unit of one side, which a common unit would lose
    function(*(np.zeros(1, np.asarray(each).dtype) for each in inputs))  # raises for the dtypes
    if function in _AS_COMPARING_UFUNC and exact_times.differ_in_unit(*inputs):
        return exact_times.compare(_AS_COMPARING_UFUNC[function], *inputs)
    unit, count = np.datetime_data(np.result_type(*times))
    return function(
        *(
            exact_times.cast(each, np.dtype(f"{kind}8[{count}{unit}]"))
            if (kind := np.asarray(each).dtype.kind) in "mM"
            else each
            for each in inputs
        )
    )


def _unsigned_zeros(function):
    def wrapped(*arguments):
        result = function(*arguments)
        return result if result.dtype.kind in "biumM" else result + 0

    return wrapped


def _method(name, twin, *options):
    """A method of an expression, or else its twin among NumPy's functions."""

    def call(x, *others):
        if isinstance(x, np.ndarray):
            return twin(x, *others, *options)
        return getattr(x, name)(*others, *options)

    call.__name__ = name
    return call


class Tree:
    """A graph of random steps, each of which NumPy accepts."""

    def __init__(self, draw, shape):
        self._draw, self._shape, self._terms = draw, shape, []
        self._array_terms = []
        self._dtypes = _two_dtypes(draw)
        self._root = self._leaf(shape)
        for _ in range(90 if draw.chance(0.03) else draw.pick((2, 3, 5, 8, 20))):
            with (
                np.errstate(all="ignore"),
                contextlib.suppress(TypeError, ValueError, OverflowError),
            ):
                self._grow()

    def __call__(self, lazy):
        if not self._terms[self._root].arguments:  # a bare array keeps the very bytes of its bools
            return self._terms[self._root].function(lazy)
        if lazy is not cyops.lazy:
            return oracles.lazy(self._terms[self._root].values.reshape(self._shape))
        return self.build(lazy)

    def build(self, lazy):
        built = []
        for function, arguments, _, _ in self._terms:
            built.append(
                function(*(built[at] for at in arguments)) if arguments else function(lazy)
            )
        return built[self._root]

    @property
    def dtype(self):
        return self._terms[self._root].values.dtype

    def _add(self, *term):
        self._terms.append(_Term(*term))
        if np.ndim(self._terms[-1].values):
            self._array_terms.append(len(self._terms) - 1)
        return len(self._terms) - 1

    def _leaf(self, shape):
        draw = self._draw
        x = draw.array(shape, draw.pick(self._dtypes), special=draw.chance(0.5))
        plain = x != 0 if x.dtype == bool else x.astype(x.dtype.newbyteorder("="))
        return self._add(lambda lazy: lazy(x), (), shape, np.full(self._shape or 1, plain))

    def _array_term(self):
        draw = self._draw
        if draw.chance(0.3):
            return self._leaf(draw.broadcastable_to(self._shape))
        if draw.chance(0.5):
            return self._root
        return draw.pick(self._array_terms)

    def _any_term(self):
        draw = self._draw
        if draw.chance(0.65):
            return self._array_term()
        scalar = draw.pick(_SCALARS)
        if draw.chance(0.3):
            scalar = arrays.draw(draw.rng, 1, draw.pick(self._dtypes), special=False)[0]
        return self._add(lambda lazy: scalar, (), (), scalar)

    def _step(self):
        """Return a function and its number of arguments."""
        draw = self._draw
        if draw.chance(0.45):
            return draw.pick((*_OPERATORS, *COMPARISONS, *CONNECTIVES)), 2
        if draw.chance(0.25):
            return draw.pick((operator.neg, operator.pos, operator.abs, operator.invert)), 1
        if draw.chance(0.7):
            ufunc = draw.pick(_STEP_UFUNCS)
            return _unsigned_zeros(ufunc) if ufunc in EXTREMES else ufunc, ufunc.nin
        if draw.chance(0.4):
            return None, 1
        if draw.chance(0.5):
            return _unsigned_zeros(_method("clip", np.ndarray.clip)), 3
        return _method("isclose", np.isclose, *draw.pick(((), (0.5, 1), (0.1, 0.0, True)))), 2

    def _cast_for(self, values):
        """A cast whose result is defined: floats reach an integer dtype only if they fit it."""
        dtype = self._draw.pick(arrays.COMPLEXES if values.dtype.kind == "c" else arrays.NUMBERS)
        is_exact = values.dtype.kind in "biu" or dtype.kind not in "iu"
        if not (is_exact or ((values >= 0) & (values < 128)).all()):
            raise ValueError
        return _method("astype", np.ndarray.astype, dtype)

    def _grow(self):
        function, arity = self._step()
        arguments = [self._array_term(), *(self._any_term() for _ in range(arity - 1))]
        is_reversible = function in (*_OPERATORS, *COMPARISONS, *CONNECTIVES, *UFUNCS)
        if is_reversible and self._draw.chance(0.3):
            arguments.reverse()
        terms = [self._terms[at] for at in arguments]
        function = function or self._cast_for(terms[0].values)
        values = _apply(function, [term.values for term in terms])
        if self._is_left_open(function, terms, values):
            return
        shape = np.broadcast_shapes(*(term.shape for term in terms))
        position = self._add(function, tuple(arguments), shape, values)
        if shape == self._shape:
            self._root = position

    def _with_sources(self, terms):
        positions = {at for term in terms for at in term.arguments}
        for at in reversed(range(len(self._terms))):
            if at in positions:
                positions.update(self._terms[at].arguments)
        return [*terms, *(self._terms[at] for at in positions)]

    def _is_left_open(self, function, terms, values):
        kinds = {np.asarray(term.values).dtype.kind for term in terms}
        if function in (*CONNECTIVES, np.bitwise_and, np.bitwise_or, np.bitwise_xor):
            return "b" in kinds and len(kinds) > 1  # a condition refuses integers
        is_method = inspect.isfunction(function)
        if is_method and kinds == {"b"} and not all(term.arguments for term in terms):
            return True  # as NumPy's do, these may pass on a true byte other than 1
        if function in _SHOW_SIGNALLING and any(map(_is_half_with_nan, self._with_sources(terms))):
            return True
        if function in (operator.pow, np.power):
            # NumPy rounds otherwise for a single exponent, which the spread values no longer are.
            return np.ndim(terms[1].values) and math.prod(terms[1].shape) == 1
        return False


def expression(draw, shape, accepts=lambda dtype: True):
    while not accepts((tree := Tree(draw, shape)).dtype):
        pass
    return lambda lazy: tree(lazy)


def evaluate(draw):
    return (expression(draw, draw.shape()),), {}


def count_nonzero(draw):
    shape = draw.shape()
    return (expression(draw, shape), draw.axis(len(shape))), {}


def boolean_mask(draw):
    shape = draw.shape(min_ndim=1)
    axis = draw.random.randrange(len(shape))
    covered = shape[axis : draw.random.randint(axis + 1, len(shape))]
    return (expression(draw, shape), draw.cond(covered, [bool]), axis), {}


def where(draw):
    shape = draw.shape()
    branches = [
        expression(draw, draw.broadcastable_to(shape), lambda dtype: dtype.kind in "biufc")
        for _ in range(2)
    ]
    return (expression(draw, shape), *branches), {}


def first_unsorted(draw):
    shape = draw.shape()
    return (expression(draw, shape, lambda dtype: dtype.kind != "c"), draw.axis(len(shape))), {}


CASES = {
    "boolean_mask": boolean_mask,
    "count_nonzero": count_nonzero,
    "evaluate": evaluate,
    "first_unsorted": first_unsorted,
    "flatnonzero": evaluate,
    "where": where,
}
