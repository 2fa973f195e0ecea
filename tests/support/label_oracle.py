"""A check of one call with `by=`: each group must get what `where=` would give, exactly."""

import inspect

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

import cyops
from tests.support import arrays, oracles, reduce_oracle
from tests.support.differential import describe_call
from tests.support.quantile_oracle import assert_quantiles

DTYPES = {
    **reduce_oracle.DTYPES,
    **dict.fromkeys(("median", "quantile"), reduce_oracle.REALS),
    "count_nonzero": arrays.DTYPES,
}


def op(name):
    """The reduction as a function of x alone."""
    if name == "quantile":
        return lambda x, *args, **options: cyops.quantile(x, [0.9, 0.25], *args, **options)
    return getattr(cyops, name)


def built(library, value):
    """A function of `lazy` stands for an expression, as in `differential.call`."""
    if isinstance(value, tuple):
        return tuple(built(library, each) for each in value)
    return value(library.lazy) if inspect.isfunction(value) else value


def _assert_refused(call, words):
    with np.testing.assert_raises_regex(ValueError, words):
        call()


def _assert_group(name, actual, x, q, axes, where, options):
    if name == "count_nonzero":
        assert actual.dtype == np.int64
        assert np.array_equal(actual, where.sum(axes))
    elif name in ("median", "quantile"):
        assert_quantiles(actual, x, *(q or [0.5]), axes, where=where, **options)
    else:
        reduce_oracle.assert_reduces(name, actual, x, axes, where=where, by_label=True, **options)


def _assert_groups(name, call, x, *q, by, groups=None, axis=None, keepdims=False, **options):
    keys = [np.asarray(key) for key in (by if isinstance(by, tuple) else [by])]
    given = groups if isinstance(groups, tuple) else [groups] * len(keys)
    groups = [
        (2 if key.dtype == bool else max([-1, *key.ravel().tolist()]) + 1) if n is None else n
        for key, n in zip(keys, given, strict=True)
    ]
    keys = [key.view(np.uint8) != 0 if key.dtype == bool else key for key in keys]
    x, where, *keys = np.broadcast_arrays(x, options.pop("where", True), *keys)
    if name == "count_nonzero":
        where = oracles.count_nonzero(x, ()) > 0
    where = np.logical_and.reduce([where, *(key >= 0 for key in keys)])
    where = np.asarray(where & (x == x) if options.get("nan") == "omit" else where)
    axes = tuple(range(x.ndim) if axis is None else sorted(normalize_axis_tuple(axis, x.ndim)))
    first, n_leading = min(axes, default=x.ndim), np.ndim(q[0]) if q else 0
    kept = [n for each, n in enumerate(x.shape) if each not in axes]
    rest = [1 if each in axes else n for each, n in enumerate(x.shape)][first + 1 :]
    shape = (*x.shape[:first], *groups, *(rest if keepdims else kept[first:]))
    shape = (*np.shape(q[0]), *shape) if q else shape

    if None in given and max(np.prod(shape, dtype=object), *groups) > 2**24:
        return _assert_refused(call, "return_inverse.*groups=")
    is_beyond = any(
        (key[where].astype(np.uint64) >= n).any() for key, n in zip(keys, groups, strict=True)
    )
    if is_beyond:
        return _assert_refused(call, "is beyond")
    masks = {
        group: np.logical_and.reduce([where, *(k == g for k, g in zip(keys, group, strict=True))])
        for group in np.ndindex(*groups)
    }
    needs_items = name in ("min", "max") and not ("initial" in options or arrays.has_nan(x.dtype))
    if needs_items and not all(mask.any(axes).all() for mask in masks.values()):
        return _assert_refused(call, "group .* is empty")

    actual = call()
    fields = actual if name == "describe" else [actual]
    assert all(type(each) is np.ndarray and each.shape == shape for each in fields)
    assert all(each.flags.c_contiguous for each in fields)
    for group, mask in masks.items():
        at = (*[slice(None)] * (n_leading + first), *group, ...)
        own = [each[at].reshape((*shape[:n_leading], *kept))[()] for each in fields]
        own = cyops.Summary(*own) if name == "describe" else own[0]
        _assert_group(name, own, x, q, axes, np.asarray(mask), options)
    return actual


def check(name, *args, **options):
    """Check a call's result, or else the error that its labels deserve."""

    def arguments(library):
        return built(library, args), {key: built(library, each) for key, each in options.items()}

    def call():
        ours, our_options = arguments(cyops)
        return getattr(cyops, name)(*ours, **our_options)

    try:
        with np.errstate(all="ignore"):
            plain, plain_options = arguments(oracles)
            return _assert_groups(name, call, np.asarray(plain[0]), *plain[1:], **plain_options)
    except BaseException as error:
        error.add_note(f"in {describe_call(name, *args, **options)}")
        raise


def bins_of(x, edges):
    """What `.bin` must give."""
    x = np.asarray(x)[..., None]
    with np.errstate(all="ignore"):
        return np.where(edges[-1:] >= x, (x >= edges[:-1]).sum(-1, keepdims=True) - 1, -1)[..., 0]
