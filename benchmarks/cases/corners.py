"""Less usual ways to call the mask ops, in which a rival has little to do."""

from functools import partial

from . import inputs, shapes
from .case import Swept, Workload

_corner = partial(Workload, swept=Swept.NEVER)

CORNERS = (
    _corner(
        "where in place",
        {"x": inputs.values, "m": inputs.selector},
        cyops="cyops.where(m, 0, x, out=x)",
        numpy="np.copyto(x, 0, where=m) or x",
        peers={"NumPy": ["idioms.assign(x, m, 0)"]},
        in_place=True,
        bytes_read=None,
    ),
    _corner(
        "where in place by row",
        {"x": inputs.values, "rows": inputs.row_flags},
        cyops="cyops.where(rows, 0, x, out=x)",
        numpy="idioms.assign(x, rows[:, 0], 0)",
        shape=shapes.square,
        in_place=True,
        bytes_read=None,
    ),
    _corner(
        "count_nonzero frame>t",
        {"frame": inputs.frame},
        cyops="cyops.count_nonzero(cyops.lazy(frame) > t)",
        numpy="np.count_nonzero(frame.to_numpy() > t)",
        dtype="float64",
        density=0.5,
        bytes_read=None,
    ),
    _corner(
        "count_nonzero 300 equalities",
        {"x": inputs.codes},
        cyops="cyops.count_nonzero(idioms.equals_any(cyops.lazy(x), wanted))",
        numpy="np.count_nonzero(idioms.equals_any(x, wanted))",
        in_words="Count 300 equality tests joined by `|`",
        constants={"wanted": range(0, 900, 3)},
        dtype="int32",
    ),
    _corner(
        "count_nonzero 17 rows or a column",
        {"i": inputs.row_numbers, "j": inputs.column_numbers},
        cyops="cyops.count_nonzero(idioms.equals_any(cyops.lazy(i), at) | (cyops.lazy(j) == 3))",
        numpy="np.count_nonzero(idioms.equals_any(i, at) | (j == 3))",
        in_words="Count 18 tests on a broadcast row and column",
        constants={"at": range(0, 1700, 100)},
        dtype="int64",
    ),
    # In these two NumPy keeps the order that suits it, and cyops still gives C order.
    _corner(
        "boolean_mask columns",
        {"x": inputs.values, "m": inputs.selector},
        cyops="cyops.boolean_mask(x, m, 1)",
        numpy="x[:, m]",
        peers={"NumPy": ["np.compress(m, x, 1)"]},
        unknown_size=True,
        any_order=True,
        bytes_read=None,
    ),
    _corner(
        "where volume",
        {"x": inputs.values, "y": inputs.other_values, "m": inputs.selector},
        cyops="cyops.where(m, x, y)",
        numpy="np.where(m, x, y)",
        any_order=True,
    ),
    _corner(
        "asarray x>t",
        {"x": inputs.readings},
        cyops="np.asarray(cyops.lazy(x) > t)",
        numpy="x > t",
        density=0.5,
    ),
)
