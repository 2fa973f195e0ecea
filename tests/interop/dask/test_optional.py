"""Dask is needed only for Dask arrays."""

import subprocess
import sys

SCRIPT = """
import sys
import cyops
cyops.argwhere(cyops.lazy([1, 2]) > 1)
cyops.infer("trace", [[1]])
assert not [name for name in sys.modules if "dask" in name]
"""


def test_the_numpy_route_does_not_import_dask():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
