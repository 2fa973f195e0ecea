import fast_histogram

from ..harness.sides import Library

_CALLS = {
    "histogram": "fast.histogram1d(x, groups, (0, 1))",
    "histogram2d": "fast.histogram2d(x, y, groups, [(0, 1)] * 2)",
}
LIBRARY = Library("fast-histogram", {"fast": fast_histogram}, _CALLS)
