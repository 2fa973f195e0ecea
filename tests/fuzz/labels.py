"""Calls of the reductions with `by=`, whose labels may be negative, huge or beyond the groups."""

import numpy as np

from tests.support import arrays, label_oracle

__all__ = ["CASES", "check"]


def labels(draw, shape, count):
    """An array or an expression, of which most items lie below `count`."""
    dtype = draw.pick((arrays.BOOL, *arrays.INTEGERS))
    if dtype.kind == "b":
        return draw.cond(shape, [bool])
    key = np.array(draw.rng.integers(-(dtype.kind == "i"), count, shape), dtype)
    if draw.chance(0.3):  # in runs
        key = np.sort(key, None).reshape(shape)
    if key.size and draw.chance(0.15):
        limits = np.iinfo(dtype)
        is_wide = dtype.itemsize >= 4  # or the groups would be too many for the oracle
        key.flat[draw.random.randrange(key.size)] = draw.pick(
            (limits.min, limits.min // 2, count, *(limits.max, limits.max // 2 + 1) * is_wide)
        )
    key = draw.arranged(key)
    return (lambda lazy: lazy(key) | 0) if draw.chance(0.2) else key


def call(draw, name=None):
    name = name or draw.pick([*label_oracle.DTYPES])
    shape = draw.shape(max_size=min(draw.max_size, 1000))
    axis = draw.axis(len(shape))
    if draw.chance(0.3) and not name.startswith("arg"):
        axis = tuple(draw.random.sample(range(len(shape)), draw.random.randint(0, len(shape))))
    counts = [draw.random.randint(1, 4) for _ in range(draw.pick((1, 1, 1, 2)))]
    shapes = [shape, *(draw.broadcastable_to(shape) for _ in range(len(counts) + 1))]
    if draw.chance(0.2):
        shapes[:2] = shapes[1::-1]
    keys = tuple(labels(draw, own, count) for own, count in zip(shapes[1:], counts, strict=False))
    options = {"axis": axis, "keepdims": draw.chance(0.2), "by": keys}
    if not all(shapes[1:-1]):  # a tuple of scalars would be taken for labels
        options["by"], counts = keys[0], counts[:1]
    if draw.chance(0.5):
        options["groups"] = tuple(draw.pick((count, count, count + 2, None, 0)) for count in counts)
    dtype = draw.pick(label_oracle.DTYPES[name])
    if name != "count_nonzero":
        options["nan"] = draw.pick(("propagate", "omit"))
        if draw.chance(0.4):
            options["where"] = draw.cond(shapes[-1], [bool])
    if name in ("var", "std", "describe") and draw.chance(0.5):
        options["ddof"] = 1
    if name in ("min", "max") and draw.chance(0.6):
        options["initial"] = arrays.draw(draw.rng, 1, dtype)[0]
    x = draw.array(shapes[0], dtype, special=draw.chance(0.3))
    return (name, x, *[draw.pick((0.3, [1, 0.25]))] * (name == "quantile")), options


def check(_, name, *args, **options):
    label_oracle.check(name, *args, **options)


CASES = {f"by label {number}": call for number in range(3)}
