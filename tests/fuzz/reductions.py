"""Calls of the reductions."""

from functools import partial

from tests.fuzz.expressions import expression
from tests.support import arrays
from tests.support.reduce_oracle import DTYPES, check

__all__ = ["CASES", "check"]


def _axes(draw, ndim):
    if draw.chance(0.3):
        return tuple(draw.random.sample(range(ndim), draw.random.randint(0, ndim)))
    return draw.axis(ndim)


def statistic(name, draw):
    shape = whole = draw.shape()
    axis = draw.axis(len(shape)) if name.startswith("arg") else _axes(draw, len(shape))
    options = {"nan": draw.pick(("propagate", "omit")), "keepdims": draw.chance(0.2)}
    if draw.chance(0.55):
        shapes = [shape, draw.broadcastable_to(shape)]
        shape, mask_shape = shapes[::-1] if draw.chance(0.3) else shapes
        options["where"] = draw.cond(mask_shape, [bool])
    dtype = draw.pick(DTYPES[name])
    if draw.chance(0.15):
        x = expression(draw, shape, lambda computed: computed.kind == dtype.kind.replace("V", "f"))
        initial = 1 if dtype.kind in "biu" else None
    else:
        x = draw.array(shape, dtype, special=draw.chance(0.5))
        initial = arrays.draw(draw.rng, 1, dtype)[0]
    if name in ("var", "std", "describe") and draw.chance(0.5):
        options["ddof"] = draw.pick((1, 1, 2, 0.5, -1, 40))
    if name in ("min", "max"):
        may_be_empty = "where" in options or 0 in whole
        if draw.chance(0.3) or (may_be_empty and not arrays.has_nan(dtype)):
            options["initial"] = initial
    return (x, axis), options


def truth(draw):
    shape = draw.shape()
    return (draw.cond(shape), _axes(draw, len(shape))), {"keepdims": draw.chance(0.2)}


CASES = {**{name: partial(statistic, name) for name in DTYPES}, "any": truth, "all": truth}
