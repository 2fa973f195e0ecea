"""Arithmetic on chunk sizes. As in Dask, a size that is not known yet is NaN."""

import math
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate, groupby, pairwise, product
from typing import Any, NamedTuple, TypeAlias

from .._rules.spec import Shaped

Sizes: TypeAlias = tuple[Any, ...]  # of the blocks along one axis
Chunks: TypeAlias = tuple[Sizes, ...]
Index: TypeAlias = tuple[int, ...]  # of a block in its array's grid

UNKNOWN = math.nan


def unknown_sizes_error(need: str) -> ValueError:
    return ValueError(
        f"chunk sizes are unknown, but are needed to {need}; call compute_chunk_sizes() on the "
        "Dask arrays first"
    )


def is_known(sizes: Sizes) -> bool:
    return not math.isnan(sum(sizes))


def chunks_of(array: Shaped) -> Chunks:
    """A NumPy array counts as one block."""
    return getattr(array, "chunks", None) or tuple((extent,) for extent in array.shape)


def without_axes(chunks: Chunks, axes: Collection[int]) -> Chunks:
    return tuple(sizes for axis, sizes in enumerate(chunks) if axis not in axes)


def bounds_of(sizes: Iterable[int]) -> list[int]:
    """Where each block starts, and where the last one stops."""
    return list(accumulate(sizes, initial=0))


def block_at(bounds: list[int], position: int) -> int:
    """The block that holds a position, or the last block of an axis without items."""
    return min(bisect_right(bounds, position), len(bounds) - 1) - 1


def common_sizes(*operands: Sizes) -> Sizes:
    """Sizes, none of them needlessly 0, that cut an axis wherever any operand is cut.

    An operand of extent 1 broadcasts. Blocks of unknown size can only be paired off as they are,
    which `check_paired` must then confirm.
    """
    spanning = [sizes for sizes in operands if sum(sizes) != 1] or [(1,)]
    if all(map(is_known, spanning)):
        cuts = sorted(set().union(*map(bounds_of, spanning)))
        return tuple(stop - start for start, stop in pairwise(cuts)) or (0,)
    if any(is_known(sizes) or len(sizes) != len(spanning[0]) for sizes in spanning):
        raise unknown_sizes_error("line up the operands")
    return (UNKNOWN,) * len(spanning[0])


def check_paired(sizes: Collection[int]) -> None:
    """Refuse blocks that were paired off unseen and differ, even if they would broadcast."""
    if len(set(sizes)) > 1:
        raise unknown_sizes_error(f"line up blocks of sizes {sorted(set(sizes))}")


def block_indices(chunks: Chunks) -> Iterator[Index]:
    return product(*(range(len(sizes)) for sizes in chunks))


def blocks_along(chunks: Chunks, axes: Collection[int]) -> Iterator[list[Index]]:
    """The groups of blocks that a reduction over these axes combines, all in C order."""
    for kept in block_indices(without_axes(chunks, axes)):
        fixed = iter(kept)
        ranges = [
            range(len(sizes)) if axis in axes else [next(fixed)]
            for axis, sizes in enumerate(chunks)
        ]
        yield list(product(*ranges))


def slabs(chunks: Chunks) -> list[list[Index]]:
    """The smallest groups of blocks that each fill one stretch of the flattened array, in order.

    Blocks interleave if they share their indices up to the first axis on which they are thicker
    than one item.
    """

    def shared_indices(index: Index) -> Index:
        thick = (axis for axis, block in enumerate(index) if chunks[axis][block] != 1)
        return index[: next(thick, len(index)) + 1]

    return [list(slab) for _, slab in groupby(block_indices(chunks), shared_indices)]


class Crossing(NamedTuple):
    """A block of a matrix, and how many items of a diagonal lie in it."""

    row: int
    column: int
    length: Any  # an int, or UNKNOWN


def crossings(rows: Sizes, columns: Sizes, offset: int) -> list[Crossing]:
    """The blocks that a diagonal may pass through, in its order. There is at least one."""
    if not (is_known(rows) and is_known(columns)):
        return [Crossing(row, column, UNKNOWN) for row, column in block_indices((rows, columns))]
    row_bounds, column_bounds = bounds_of(rows), bounds_of(columns)
    first_row, stop_row = max(0, -offset), min(row_bounds[-1], column_bounds[-1] - offset)
    seams = {*row_bounds, *(bound - offset for bound in column_bounds)}
    cuts = sorted(row for row in seams if first_row <= row <= stop_row)
    return [
        Crossing(block_at(row_bounds, start), block_at(column_bounds, start + offset), stop - start)
        for start, stop in pairwise(cuts)
    ] or [Crossing(0, 0, 0)]
