"""All that cyops knows of one of NumPy's functions or methods."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from .._plan.costs import COSTLY, Threshold
from .._rules.spec import Use
from .given import Keywords, Reply

# An argument: its position, with a method's owner first, or its keyword.
Place: TypeAlias = int | str


def by_place(args: Sequence[object], kwargs: Keywords) -> dict[Place, object]:
    return dict([*enumerate(args), *kwargs.items()])


class Meaning(NamedTuple):
    """What a call does with its arrays, which a wrapped container must allow."""

    use: Use | None = None  # if its result follows a change of unit
    pairs_items: bool = False  # of several arrays, by broadcasting
    mixes_values: bool = False  # of several arrays, in one result or one comparison
    n_arrays: int = 3  # at most so many of its first arguments hold values
    mask_at: int | None = None
    is_delegated: bool = False  # NumPy hands it to the container's own method


TESTS, ADDS, RANKS, MOVES = map(Meaning, (Use.TRUTH, Use.REDUCE, Use.EXTREME, Use.COPY))
CHOOSES = Meaning(Use.COPY, pairs_items=True, mixes_values=True)


class Record(NamedTuple):
    """To have one says that a function runs no code of the user's, given plain arguments."""

    # It has NumPy's signature. Where it has no kernel it raises `Declined`, before it has written
    # anything. Without one, NumPy does the work.
    handler: Callable[..., Reply] | None = None
    meaning: Meaning = Meaning()
    pays_from: Threshold = COSTLY
    # How many of its first arguments may be built on reductions that are still deferred.
    n_deferrable: int = 0

    # What it writes to beside the `out` of its signature, which for a method is that of the
    # function with its name; and the options which, if given, let it write to its first argument.
    writes: tuple[Place, ...] = ()
    overwrites_with: tuple[Place, ...] = ()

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
