import torch

from ..harness import machine
from ..harness.sides import Library

torch.set_num_threads(len(machine.cores()))

_CALLS = {
    "argwhere": "torch.nonzero(m)",
    "argwhere x>t": "torch.nonzero(x > t)",
    "nonzero": "torch.nonzero(m, as_tuple=True)",
    "flatnonzero": "torch.nonzero(m).view(-1)",
    "count_nonzero x>t": "torch.count_nonzero(x > t, {axis})",
    "find_first x>t": "(x > t).view(torch.uint8).argmax()",
    "find_last": "torch.nonzero(m)[-1, 0]",
    "boolean_mask": ["torch.masked_select(x, m)", "x[m]"],
    "where": "torch.where(m, x, y)",
    "is_strictly_increasing": "(x[1:] > x[:-1]).all()",
    "is_non_decreasing": "(x[1:] >= x[:-1]).all()",
    "is_sorted": "({later} >= {earlier}).all({axis})",
    "first_unsorted": "(x[1:] >= x[:-1]).view(torch.uint8).argmin() + 1",
    "trace": "x.diagonal(0, -2, -1).sum(-1)",
    "matrix_diag": "torch.diag_embed(x)",
    "matrix_diag_part": "x.diagonal(0, -2, -1).contiguous()",
    "matrix_set_diag": "torch.diagonal_scatter(x, v, 0, -2, -1)",
    "matrix_band_part": "x.triu(-1).tril_(2)",
    "diag_part": "torch.diag(x)",
    **{op: f"torch.{op}(x)" for op in ("diag", "triu", "tril")},
}
LIBRARY = Library("PyTorch", {"torch": torch}, _CALLS, torch.from_numpy)
