import functools
import os

from ..harness import machine
from ..harness.sides import Library

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
import tensorflow as tf

tf.config.set_visible_devices([], "GPU")
tf.config.threading.set_intra_op_parallelism_threads(len(machine.cores()))

_CALLS = {
    "argwhere": "tf.where(m)",
    "argwhere x>t": "tf.where(x > t)",
    "nonzero": "tf.experimental.numpy.nonzero(m)",
    "flatnonzero": "tf.reshape(tf.where(m), [-1])",
    "count_nonzero x>t": "tf.reduce_sum(tf.cast(x > t, tf.int32), {axis})",
    "find_first x>t": "tf.argmax(x > t)",
    "find_last": "tf.where(m)[-1, 0]",
    "boolean_mask": "tf.boolean_mask(x, m)",
    "where": "tf.where(m, x, y)",
    "is_strictly_increasing": "tf.math.is_strictly_increasing(x)",
    "is_non_decreasing": "tf.math.is_non_decreasing(x)",
    "is_sorted": "tf.reduce_all({later} >= {earlier}, {axis})",
    "first_unsorted": "tf.argmin(x[1:] >= x[:-1]) + 1",
    "trace": "tf.linalg.trace(x)",
    "diag": "tf.linalg.tensor_diag(x)",
    "diag_part": "tf.linalg.tensor_diag_part(x)",
    "matrix_diag": "tf.linalg.diag(x)",
    "matrix_diag_part": "tf.linalg.diag_part(x)",
    "matrix_set_diag": "tf.linalg.set_diag(x, v)",
    "matrix_band_part": "tf.linalg.band_part(x, 1, 2)",
    "triu": "tf.linalg.band_part(x, 0, -1)",
    "tril": "tf.linalg.band_part(x, -1, 0)",
}
_jit = functools.partial(tf.function, jit_compile=True, autograph=False)
LIBRARY = Library("TensorFlow", {"tf": tf}, _CALLS, tf.constant, jit=_jit)
