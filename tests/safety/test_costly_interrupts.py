"""Ctrl-C is prompt however costly each item of an expression is."""

import signal
import time

import numpy as np
import pytest

import cyops
from cyops._kernels.consume import quantiles, reduce, searches
from cyops._kernels.consume.reducers import Reducer
from cyops._kernels.engine.statistic_table import Answer
from cyops._kernels.produce.operations import Operation
from cyops._kernels.produce.program import Program
from tests.safety.test_interrupts import SECONDS_TO_STOP
from tests.support.isolation import needs_posix, run_function

FLOAT = np.dtype(float)


def costly_calls():
    steps = [(Operation.LOAD, FLOAT, (), 0)]
    steps += [(Operation.UFUNC, FLOAT, (at,), np.cos) for at in range(2000)]
    values, condition = Program(steps, None, 2000), Program(steps, 2000, None)
    for shape in ((2**14, 64), (64, 2**14), (2**10, 2**10)):
        x, out = np.ones(shape), np.empty((1, shape[1]))
        yield quantiles.write_quantiles, (values, (x,), shape), (0,), None, False, out
        summing = Reducer(FLOAT, (Answer.SUM,))
        yield reduce.reduce, (values, (x,), shape), (0,), summing, (out,), 0, None
    yield searches.count, (condition, (x,), shape)


def interrupt_costly_calls():
    cyops.set_num_threads(1)
    signal.signal(signal.SIGPROF, signal.default_int_handler)
    for kernel, *arguments in costly_calls():
        started = time.process_time()
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_PROF, 0.01)
            kernel(*arguments)
        assert time.process_time() - started < SECONDS_TO_STOP / 3, (kernel, arguments[0][2])


@needs_posix
def test_an_expression_of_thousands_of_cosines():
    run_function(interrupt_costly_calls)
