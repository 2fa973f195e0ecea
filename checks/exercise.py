"""Fuzz chosen tiers, half of the cases against guard pages. It needs no pytest.

python -m checks.exercise --cases 3000 neon baseline
"""

import argparse
import secrets
import sys

import cyops
from tests import fuzz
from tests.safety import fenced_fuzz


def main() -> int:
    parser = argparse.ArgumentParser("python -m checks.exercise")
    parser.add_argument("tiers", nargs="*", help="default: all. cyops must pick the first")
    parser.add_argument("--cases", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=secrets.randbits(32))
    options = parser.parse_args()

    picked = cyops.get_config()["simd"]
    if options.tiers:
        if picked != options.tiers[0]:
            sys.exit(f"cyops picked {picked}, not {options.tiers[0]}")
        fuzz.TIERS[:] = options.tiers
    half = options.cases // 2
    if not fuzz.run(options.seed, range(half)):
        return 1
    fenced_fuzz.run(options.seed, range(half, options.cases))
    print(f"{options.cases - half:,} more cases passed against guard pages")
    return 0


if __name__ == "__main__":
    sys.exit(main())
