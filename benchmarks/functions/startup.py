"""What a new interpreter pays before cyops does any work."""

from ..harness.processes import Startup
from ..harness.results import NO_RIVAL, Target

_FUNCTIONS = """
def first(x):
    return np.flatnonzero(abs(x - x.mean()) > 3 * x.std())

def twenty_lines(image, dark, flat, flags, rounds=3):
    good = (flags & 6) == 0
    counts = (image - dark) / np.maximum(flat, 1e-3)
    counts[~good] = np.nan
    sky = counts[good]
    level, noise = np.median(sky), sky.std()
    for _ in range(rounds):
        sky = sky[abs(sky - level) < 3 * noise]
        level, noise = np.median(sky), sky.std()
    if noise == 0:
        raise ValueError("the image is blank")
    score = (counts - level) / noise
    inner = score[1:-1, 1:-1]
    peaks = (inner > score[:-2, 1:-1]) & (inner > score[2:, 1:-1])
    peaks &= inner > 5
    rows, columns = np.nonzero(peaks)
    flux = inner[rows, columns] * noise
    magnitude = 25 - 2.5 * np.log10(flux)
    brighter = [np.count_nonzero(magnitude < limit) for limit in (15, 18, 21)]
    return {"level": level, "rows": rows + 1, "columns": columns + 1, "brighter": brighter}
"""
_FIRST = "import cyops; cyops.fuse(first)"

CASES = (
    Startup("import cyops"),
    Startup("import cyops; cyops.argwhere(np.eye(4))", Target(3)),
    Startup(_FIRST, Target(1, NO_RIVAL, allowance=0.03), _FUNCTIONS),
    Startup("cyops.fuse(twenty_lines)", Target(1, NO_RIVAL, allowance=0.001), _FUNCTIONS + _FIRST),
)
