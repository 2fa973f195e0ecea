"""Takes in the arguments of NumPy's functions as NumPy would, and declines those that it cannot."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy import ndarray

from .._arrays.output import writable
from .._errors import Declined
from .._graph.building import Operand, Term, as_node
from .._graph.layouts import memory_order, order_beside
from .._graph.nodes import Handle, Node, call
from .._graph.placeholders import has_concerns
from .._graph.selections import Selection
from .._graph.ufuncs import apply
from .._graph.views import resolved
from .._kernels.types import Array, Shape
from .._ops.calls import Definition, Options, check_call, run_call
from .._plan.executor import prepare, run_now
from .._plan.recording import timed
from .._plan.sources import values_of
from .._rules.dtypes import KERNEL_TYPES, is_kernel_dtype

_T = TypeVar("_T")
# What the user passed for an array, and for an option. A handler checks both before it trusts them.
Given: TypeAlias = object
Option: TypeAlias = Any
Keywords: TypeAlias = dict[str, object]
# What a handler gives: a node, or NumPy's result. A tuple may hold both.
Reply: TypeAlias = object

# The default of many of NumPy's parameters, which wrappers pass on.
NO_VALUE: Option = np._NoValue

NUMBERS = frozenset({bool, int, float, complex})
# A memory map is the one subclass that leaves NumPy's results plain.
ARRAYS = frozenset({ndarray, np.memmap})
_CONVERTED = frozenset({list, tuple, range, *ARRAYS, *NUMBERS})
_REFUSALS = (TypeError, ValueError, OverflowError)


def is_over_dask(value: Given) -> bool:
    return bool(getattr(value._node if isinstance(value, Handle) else value, "over_dask", False))


def if_allowed(rule: Callable[..., _T], *arguments: object) -> _T:
    """Call a rule or a builder of nodes. What it refuses, NumPy answers or refuses in its words."""
    try:
        return rule(*arguments)
    except _REFUSALS as refusal:
        # NumPy would only compute a whole array to raise the same.
        if isinstance(refusal, np.exceptions.AxisError) or any(map(is_over_dask, arguments)):
            raise
        raise Declined(str(refusal)) from None


def run_anew(op: Definition, arrays: tuple[object, ...], options: Options) -> Reply:
    """A call that has no plan yet. It declines what the op's rule refuses."""
    return run_call(op, *if_allowed(lambda *arrays: check_call(op, arrays, options), *arrays))


def run_op(op: Definition, arrays: tuple[object, ...], options: Options = ()) -> Any:
    if not has_concerns():  # as `run_now` would find, in frames that a small call feels
        return call(op, arrays, options, None, run_anew)
    return run_now(op.name, lambda *ready: call(op, ready, options, None, run_anew), *arrays)


def evaluated(x: Operand) -> Array:
    """The array of a leaf, or else one that may be a deferred result's too."""
    x = prepare(x, n_reads=1)
    with timed(x, is_pass=type(x) is Node and x.step is not None):
        return values_of(x)


def is_fused(value: Given) -> bool:
    """An expression comes as itself, and only fused code hands over bare nodes."""
    return type(value) is Node or type(value) is Selection


def step(ufunc: np.ufunc, *terms: object) -> Node:
    return if_allowed(apply, ufunc, *terms)


def as_array(value: Given, may_be_chunked: bool = False) -> Operand:
    """An array or a node, of numbers or times."""
    operand: Operand
    if isinstance(value, (Handle, Node)):
        operand = value if isinstance(value, Node) else value._node
        operand = resolved(operand) if operand.has_views else operand
        if operand.over_dask and not may_be_chunked:
            raise Declined("only the reductions run on Dask")
    elif type(value) is Selection:
        raise Declined("it needs the selected items side by side")
    elif type(value) in _CONVERTED or isinstance(value, np.generic):
        operand = value if type(value) is ndarray else if_allowed(np.asarray, value)
    else:
        raise Declined(f"a {type(value).__name__} answers for itself; pass a plain array")
    dtype = operand.dtype
    if not (dtype.type in KERNEL_TYPES or is_kernel_dtype(dtype) or dtype.kind in "fc"):
        raise Declined(f"no kernel takes dtype {dtype}")
    return operand


def as_term(value: Any) -> Term:
    """A scalar stays one, so that a Python number takes its partner's dtype."""
    if type(value) in NUMBERS or (isinstance(value, np.generic) and is_kernel_dtype(value.dtype)):
        return np.bool_(value) if type(value) is bool else value
    return as_node(as_array(value))


def as_selected(*values: Given) -> tuple[list[Node], Node | None]:
    """Arrays of one shape, or selections by one condition from such; and that condition."""
    first = values[0]
    if type(first) is not Selection:
        nodes, cond = [as_node(as_array(value)) for value in values], None
    elif all(type(value) is Selection and value.cond is first.cond for value in values):
        nodes, cond = [value.values for value in values], first.cond  # type: ignore[attr-defined]
    else:
        raise Declined("its arrays are selected by different conditions; name one mask for all")
    if any(node.shape != (nodes[0] if cond is None else cond).shape for node in nodes):
        raise Declined("its arrays differ in shape")
    return nodes, cond


def check_fits(shape: Shape, whole: Shape) -> None:
    """NumPy broadcasts a mask to the data and a result to `out`, but never the other way."""
    pairs = zip(reversed(shape), reversed(whole), strict=False)
    if len(shape) > len(whole) or any(a not in (1, b, None) and b is not None for a, b in pairs):
        raise Declined(f"shape {shape} does not broadcast to {whole}")


def as_mask(where: Given, shape: Shape, may_be_chunked: bool = False) -> Operand | None:
    """A `where=` for values of this shape, or None if it is the default."""
    if where is True or where is NO_VALUE:
        return None
    is_dask = may_be_chunked and hasattr(where, "numblocks")
    mask = as_array(as_node(where) if is_dask else where, may_be_chunked)  # type: ignore[arg-type]
    if mask.dtype.kind != "b":
        raise Declined("where= is not bool")
    if mask.shape != shape:
        check_fits(mask.shape, shape)
    return mask


def as_target(out: Any) -> tuple[Array, Array]:
    """An `out` as it is returned, and a plain view to write through. `lazy(x)` stands for x."""
    if isinstance(out, Handle) and type(out._node.array) is ndarray and not out._node.is_result:
        out = out._node.array.view()
    if type(out) not in ARRAYS:
        raise Declined(f"a {type(out).__name__} as out= answers for itself")
    return out, if_allowed(writable, out)


def as_axis(axis: Option) -> Option:
    if type(axis) is bool or (type(axis) is tuple and bool in map(type, axis)):
        raise Declined("NumPy takes no bool for an axis")
    return axis


def as_flag(keepdims: Option) -> bool:
    if keepdims is not NO_VALUE and type(keepdims) not in (bool, int):
        raise Declined("keepdims is no bool")
    return keepdims is not NO_VALUE and bool(keepdims)


def repeats_items(node: Node) -> bool:
    """Whether it is a broadcast array. NumPy's functions disagree about the order of its axes."""
    strides = node.array.strides if type(node.array) is ndarray else ()
    return any(n > 1 and not stride for n, stride in zip(node.shape, strides, strict=False))


def check_order(result: Node, operands: Iterable[object], temporary: Sequence[bool] = ()) -> None:
    """A result follows the order in memory of all its arrays. NumPy's follows that of its operands.

    And an operator may write its result over an operand that is `temporary`.
    """
    if not result.keeps_order:
        return
    nodes = {at: each for at, each in enumerate(operands) if type(each) is Node}
    order = memory_order(result)
    is_alike = order == order_beside(list(nodes.values()))
    for at, node in nodes.items():
        if at < len(temporary) and temporary[at] and node.shape == result.shape:
            is_alike &= order == memory_order(node)
    if not is_alike:
        raise Declined("its operands disagree about the order in memory")


def check_c_order(*nodes: Term) -> None:
    """For a function whose result follows no operand's order in memory, as ours would."""
    if any(isinstance(node, Node) and node.keeps_order for node in nodes):
        raise Declined("an array is not in C order")
