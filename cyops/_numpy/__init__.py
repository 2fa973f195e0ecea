"""NumPy's own functions on the kernels. Importing this fills the tables of `_expr.table`.

A handler has the parameters of NumPy's function. It answers where the ops give what NumPy means,
and otherwise declines, upon which NumPy answers, or raises its own error, on evaluated arrays.
"""

from . import elementwise as elementwise
from . import masks as masks
from . import quantiles as quantiles
from . import reductions as reductions
from . import ufuncs as ufuncs
