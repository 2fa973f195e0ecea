"""What a container knows about its values, and np.asarray drops."""

from collections.abc import Callable
from enum import Flag, auto
from typing import NamedTuple, TypeAlias

from .._kernels.types import Array
from .labels import Labels


class Zone(Flag):
    """What a datetime64 stands for. Columns of both kinds, side by side, have both flags."""

    NONE = 0  # NumPy's own times
    ZONED = auto()  # an instant, in UTC
    NAIVE = auto()  # the reading of a clock somewhere


class Habit(Flag):
    """A way in which a container's own methods or indexing differ from an ndarray's."""

    NONE = 0
    SKIPS_NAN = auto()
    ADDS_NAN = auto()  # so that it skips NaN only where it compares
    DIVIDES_BY_ONE_LESS = auto()  # in `var` and `std`
    GIVES_POSITIONS_TOO = auto()  # in `min` and `max` along an axis
    UNCROSSES_BOUNDS = auto()  # in `clip`, where NumPy gives the upper one
    WORKS_BY_COLUMN = auto()
    KEYS_ARE_LABELS = auto()
    KEYS_ARE_ORTHOGONAL = auto()


class Text(Flag):
    """How a container's `==` treats strings, where NumPy's would not."""

    PLAIN = 0
    PARSED = auto()  # a str is turned into a period, a time or bytes
    STRIPPED = auto()  # trailing blanks do not count


# The unit of a list of quantities that do not share one.
MIXED_UNITS = "several units"


class Facts(NamedTuple):
    owner: str  # the type that the user passed, for messages
    axes: Labels = ()
    habits: Habit = Habit.NONE
    unit: object = None  # its library's own, or MIXED_UNITS
    unit_is_a_note: bool = False  # its library lets bare numbers mix with it, as a Column does
    zone: Zone = Zone.NONE
    text: Text = Text.PLAIN
    own_order: str = ""  # how the user gets its ranks, if its order is not that of its values
    nulls: bool = False  # they read as objects, which can be copied and are equal to no value
    large_integers: bool = False  # it holds integers of 2**53 and more as floats,
    rounded: bool = False  # and that has changed some
    to_objects: Callable[[Array], Array] | None = None  # gives zoned times as pandas hands them out
    n_bins: int | None = None  # of the result of `.bin`
    is_detached: bool = False  # a write to the array would not be a write to the container
    # These two describe the container as it was read, and no part or function of it.
    scalar: Array | None = None  # a time of Python or pandas, as a 0-d array of that object
    ranks: Callable[[], Array] | None = None  # gives an array that sorts as the container does

    @property
    def boxed(self) -> bool:
        """Whether results that hold these values go through `box`."""
        return self.to_objects is not None


Reading: TypeAlias = tuple[Array, Facts | None]
# Stands in for None where two operands are treated alike.
NO_FACTS = Facts("array")


def box(array: Array, facts: Facts | None) -> Array:
    """Values in the form that results hold them in."""
    if facts is None or facts.to_objects is None or array.dtype.kind != "M":
        return array
    return facts.to_objects(array)
