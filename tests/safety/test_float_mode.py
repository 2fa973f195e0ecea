"""Every member of a team takes on the caller's floating-point mode."""

import ctypes
import ctypes.util
import platform
import sys

import numpy as np
import pytest

import cyops
from cyops import _runtime

TO_NEAREST = 0
UPWARD = {"x86_64": 0x800, "aarch64": 0x400000, "arm64": 0x400000, "AMD64": 0x200}


@pytest.mark.skipif(platform.machine() not in UPWARD, reason="FE_UPWARD is not known here")
def test_a_rounding_mode_set_after_the_team_started_reaches_all_of_it():
    library = "ucrtbase" if sys.platform == "win32" else ctypes.util.find_library("m")
    set_rounding = ctypes.CDLL(library).fesetround
    matrices = np.broadcast_to(np.diag([1.0, 2.0**-60]), (2**21, 2, 2))
    with _runtime.forced(threads=3):
        assert (cyops.trace(matrices) == 1).all()
        assert set_rounding(UPWARD[platform.machine()]) == 0
        try:
            traces = cyops.trace(matrices)
        finally:
            set_rounding(TO_NEAREST)
        assert (traces == np.nextafter(1, 2)).all()
        assert (cyops.trace(matrices) == 1).all()
