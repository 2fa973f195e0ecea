"""Run a script with `python` and then with `python -m cyops --explain`, and compare the two.

python examples/both_ways.py script.py [arguments ...]
"""

import subprocess
import sys
import time


def run(*arguments: str) -> tuple[str, float]:
    """What it prints, and how long the whole process takes."""
    print("$ python", *arguments, flush=True)
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    seconds = time.perf_counter() - started
    print(done.stdout, done.stderr, sep="\n")
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout, seconds


if __name__ == "__main__":
    expected, before = run(*sys.argv[1:])
    printed, after = run("-m", "cyops", "--explain", *sys.argv[1:])
    if printed != expected:
        sys.exit("The two runs print different results.")
    print(f"python takes {before:.2f} s, and python -m cyops {after:.2f} s, imports included.")
    print(f"The results agree, at {before / after:.1f}x the speed.")
