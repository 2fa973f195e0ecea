from scipy import ndimage

from ..harness.sides import Library

# Its extremes and medians by label sort all the items, which takes many seconds.
_CALLS = {"mean by label": "ndimage.mean(x, k, np.arange(groups))"}
LIBRARY = Library("SciPy", {"ndimage": ndimage}, _CALLS)
