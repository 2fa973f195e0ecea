"""All that the gate looks up by name, once it has found that a step may matter.

Only then does it import this module, and with it the planner and the kernels.
A function for a kind of step gives its result, or a `Fallback`, which leaves it to Python.
"""

from .._graph.deferred import Display, Released
from .._numpy import RECORDS
from .._plan.costs import Measure
from .arithmetic import UFUNC_THRESHOLDS, in_place, operate
from .attributes import owner
from .calls import call
from .deferring import leave, materialised, settle
from .indexing import assign, item
from .notes import note_for

__all__ = ["assign", "call", "in_place", "item", "operate", "owner"]
__all__ += ["Display", "Released", "leave", "materialised", "settle"]
__all__ += ["note_for"]

# All that has a kernel, by the id of a function or the name of a method.
THRESHOLDS = {
    key if type(key) is str else id(key): threshold
    for key, threshold in (
        *UFUNC_THRESHOLDS.items(),
        *((key, record.pays_from) for key, record in RECORDS.items() if record.handler),
    )
}
BY_SHAPE, BY_SQUARE = (
    tuple(key for key, record in RECORDS.items() if record.pays_from.measures is measure)
    for measure in (Measure.SHAPE, Measure.SQUARE)
)
