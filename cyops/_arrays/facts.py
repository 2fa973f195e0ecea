"""What a container knows about its values and np.asarray drops, and the uses that it bears on."""

from collections.abc import Callable
from enum import Enum, Flag, auto
from typing import Any, NamedTuple, TypeAlias

from .._rules.spec import Array, Shape
from .labels import Axes, indexed, padded


class Use(Enum):
    """What is about to be done with an operand's values."""

    TRUTH = auto()  # taken as a condition
    CLASSIFY = auto()  # isnan, isinf, isfinite
    EQUAL = auto()
    ORDER = auto()  # compared or ranked; the result holds none of the values
    EXTREME = auto()  # as ORDER, but the result holds values: max, clip, median
    ARITHMETIC = auto()
    REDUCE = auto()  # summed or averaged
    COPY = auto()  # selected or moved
    CHOOSE = auto()  # mixed with another operand's in one result, as by `where`
    STORE = auto()  # written onto another operand's diagonal


class Zone(Flag):
    """What a datetime64 stands for. Columns of both kinds, side by side, have both flags."""

    NONE = 0  # NumPy's own times, which go with either
    ZONED = auto()  # an instant, in UTC
    NAIVE = auto()  # the reading of a clock somewhere


# The unit of a list of quantities that do not share one.
MIXED_UNITS = "several units"


class Facts(NamedTuple):
    owner: str  # the type that the user passed, for messages
    axes: Axes = ()
    unit: Any = None
    unit_is_a_note: bool = False  # its library lets bare numbers mix with it, as a Column does
    zone: Zone = Zone.NONE
    own_order: str = ""  # how the user gets its ranks, if its order is not that of its values
    nulls: bool = False  # they read as objects, which can be copied and are equal to no value
    large_integers: bool = False  # it holds integers of 2**53 and more as floats,
    rounded: bool = False  # and that has changed some
    to_objects: Callable[[Array], Array] | None = None  # gives zoned times as pandas hands them out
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


def index_facts(facts: Facts | None, key: Any, shape: Shape) -> Facts | None:
    """The facts of `x[key]`, for a valid key of integers, slices, None and an ellipsis."""
    if facts is None:
        return None
    return facts._replace(axes=facts.axes and indexed(facts.axes, key, len(shape)), scalar=None)


def transpose_facts(facts: Facts | None, ndim: int) -> Facts | None:
    if facts is None or not facts.axes:
        return facts
    return facts._replace(axes=padded(facts.axes, ndim)[::-1])
