"""Show that a large call really starts a team. It needs no pytest."""

import sys

import numpy as np
import psutil

import cyops


def main() -> None:
    process = psutil.Process()
    before = process.num_threads()
    cyops.set_num_threads(3)
    count = cyops.count_nonzero(cyops.lazy(np.arange(2**22)) >= 10)
    workers = process.num_threads() - before
    if (count, workers) != (2**22 - 10, 2):
        sys.exit(f"a team of 3 counted {count} with {workers} workers")
    print("a team of 3 started 2 workers")


if __name__ == "__main__":
    main()
