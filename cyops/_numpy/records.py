"""All that cyops knows of one of NumPy's functions or methods."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from .._plan.costs import COSTLY, Threshold

# An argument: its position, with a method's owner first, or its keyword.
Place: TypeAlias = int | str


class Record(NamedTuple):
    """To have one says that a function runs no code of the user's, given plain arguments."""

    # It has NumPy's signature, and gives a node or NumPy's result. Otherwise it raises `Declined`,
    # before it has written anything. Without one, NumPy does the work.
    handler: Callable[..., Any] | None = None
    pays_from: Threshold = COSTLY
    # How many of its first arguments may be built on reductions that are still deferred.
    n_deferrable: int = 0

    # What it writes to beside `out`; and the options which, if given, let it write to its first.
    writes: tuple[Place, ...] = ()
    overwrites_with: tuple[Place, ...] = ()
    # Of a method, which has no signature to ask: the first position at which `out` may stand.
    first_out: int = 1

    reads_values: bool = True  # or else only a shape or a type
    warns_of_empty_lanes: bool = False
    # The arguments that it may hand back as they are.
    returns: tuple[Place, ...] = ()
    # Whether it gives a memory map for one: always, or if it has any option.
    keeps_subclass: bool = False
    keeps_subclass_along_axis: bool = False
    # Whether a node that it gives must follow the order in memory of its operands.
    follows_order: bool = True
    # Whether it can as well be made before the items of its first argument are selected; and
    # whether that also holds if other arguments are arrays, because those are tables.
    is_per_item: bool = False
    takes_tables: bool = False
