"""From the keys of `by=` to one label for each item."""

import math
from collections.abc import Sequence
from functools import reduce as fold_left

import numpy as np

from ...._graph.building import Operand, as_node
from ...._graph.casts import cast, in_dtype
from ...._graph.choices import choose
from ...._graph.nodes import Node
from ...._graph.ufuncs import apply
from ...._kernels.consume.reduce import reduce
from ...._kernels.consume.reducers import Reducer
from ...._kernels.engine.statistic_table import Answer
from ...._rules.dtypes import BOOL, INT32, INT64, canonical
from ...._rules.reductions import Request, within_reason
from ...sources import guarded, source_of

_LEAST_SAMPLED = 2**21
_MOST_SAMPLES = 2**14


def both(first: Operand | None, second: Operand) -> Operand:
    return second if first is None else apply(np.bitwise_and, as_node(first), as_node(second))


def is_true(x: Operand) -> bool:
    return type(x) is np.ndarray and not x.shape and x.dtype.kind == "b" and bool(x)


def _narrowed(key: Operand) -> Node:
    """Without a last step that only widens it, as that of `.bin` does."""
    node = as_node(key)
    is_cast = node.step is not None and node.step.name == "int64"
    return node.arguments[0] if is_cast and node.arguments[0].dtype.kind == "i" else node


def _largest(key: Operand, where: Operand | None = None) -> int:
    """The largest selected label, or -1."""
    node = _narrowed(key)
    dtype = np.dtype(np.uint8) if node.dtype.kind == "b" else canonical(node.dtype)
    shape = node.shape if where is None else np.broadcast_shapes(node.shape, where.shape)
    node = in_dtype(node if where is None else guarded(node, where), dtype)
    largest, axes = np.empty((), dtype), tuple(range(len(shape)))
    reducer = Reducer(dtype, (Answer.MAX,))
    is_empty = reduce(source_of(shape, where, node), axes, reducer, (largest,), 0, None)
    return -1 if is_empty else max(int(largest), -1)


def likely_count(key: Operand) -> int:
    """The number of groups, as a sample of many labels tells it, or 0. It is never too large."""
    labels = as_node(key).array
    if type(labels) is not np.ndarray or labels.size < _LEAST_SAMPLED or not labels.flags.forc:
        return 0
    # Steps of the golden ratio keep time with no pattern. The last label may top sorted ones.
    steps = np.arange(min(labels.size >> 10, _MOST_SAMPLES), dtype=np.uint32) * 0x9E3779B9
    sample = labels.ravel("K")[(steps * (labels.size / 2**32)).astype(np.intp) - 1]
    count = max(int(sample.max()) + 1, 0)
    # Beyond a label that is rarer than the others there are probably more.
    is_common = 2 * int(np.count_nonzero(sample == count - 1)) * count >= len(sample) >= 4 * count
    return count if is_common else 0


def with_groups(request: Request, keys: Sequence[Operand]) -> Request:
    """The request with the numbers of groups that the labels decide."""
    given = zip(request.groups, keys, strict=True)
    groups = tuple(_largest(key) + 1 if count is None else count for count, key in given)
    return within_reason(request._replace(groups=groups))


def n_labels(request: Request) -> int:
    return math.prod(filter(None, request.groups)) * all(request.groups)


def label_of(groups: Sequence[int | None], keys: Sequence[Operand], where: Operand | None) -> Node:
    """Negative if any key is, and else beyond all groups if any key is beyond its own."""
    nodes = [_narrowed(key) if where is None else guarded(_narrowed(key), where) for key in keys]
    if len(nodes) == 1:
        return nodes[0]
    total = math.prod(filter(None, groups)) * all(groups)
    dtype = INT32 if math.prod(filter(None, groups)) < 2**31 else INT64
    label = in_dtype(nodes[0], dtype)
    for node, count in zip(nodes[1:], groups[1:], strict=True):
        label = apply(np.add, apply(np.multiply, label, count), in_dtype(node, dtype))
    tests = [
        [apply(np.greater_equal, node, n) for node, n in zip(nodes, groups, strict=True)],
        [apply(np.less, node, 0) for node in nodes],
    ]
    for outside, value in zip(tests, (total, -1), strict=True):
        is_outside = fold_left(lambda a, b: apply(np.bitwise_or, a, b), outside)
        label = choose(dtype, is_outside, value, label)
    return label


def check_labels(request: Request, keys: Sequence[Operand], where: Operand | None) -> None:
    """Call it when a kernel has met a label beyond the groups. It names one that is selected."""
    where = None if where is None else cast(as_node(where), BOOL)
    for key in keys:
        where = both(where, apply(np.greater_equal, as_node(key), 0))
    for key, count in zip(keys, request.groups, strict=True):
        if count is not None and (label := _largest(key, where)) >= count:
            raise ValueError(
                f"the label {label} is beyond the {count} groups; pass a larger groups="
            )
