"""How a layer reaches one above it without importing it: that layer fills in these tables."""

from collections.abc import Callable
from typing import Any, TypeAlias

# Takes the arguments of the call as the user gave them. NotImplemented leaves the call to NumPy.
Handler: TypeAlias = Callable[..., Any]

# Every op, by its name.
OPS: dict[str, Callable[..., Any]] = {}
# By library, what takes (op, args, kwargs) when an op is called with that library's arrays.
BACK_ENDS: dict[str, Callable[..., Any]] = {}
# By NumPy's function, as in np.where.
NUMPY_FUNCTIONS: dict[Callable[..., Any], Handler] = {}
# By a ufunc's method, as in "reduce". The ufunc comes as the first argument.
UFUNC_METHODS: dict[str, Handler] = {}
# By an expression's reduction method, as in "sum". The expression comes as the first argument.
METHODS: dict[str, Handler] = {}
