"""The hardware and software that a run was made on."""

import contextlib
import importlib.metadata
import os
import platform
import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import cyops

CHECKOUT = Path(__file__).resolve().parents[2]
# NumPy asks the kernel for huge pages, and so cyops has them. Most peers do not ask, which can make
# their large results several times slower. This has glibc's malloc ask on their behalf.
PEER_MALLOC = os.environ.get("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
_PACKAGES = (
    *("numpy", "torch", "tensorflow", "jax", "polars", "numba", "numexpr", "bottleneck"),
    *("numbagg", "flox", "scipy", "fast-histogram"),
)


def cores() -> list[int]:
    """The cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def _read(path: str) -> str:
    try:
        return Path(path).read_text().strip()
    except OSError:
        return ""


def _processor() -> str:
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", _read("/proc/cpuinfo"), re.MULTILINE))
    try:  # Virtual machines often give only the brand as the name.
        return "{model name} (family {cpu family}, model {model})".format_map(fields)
    except KeyError:
        return platform.processor() or platform.machine()


def _commit() -> str:
    command = ["git", "describe", "--always", "--dirty"]
    try:
        found = subprocess.run(command, cwd=CHECKOUT, text=True, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return "unknown"
    return found.stdout.strip()


def describe() -> dict[str, str]:
    config = cyops.get_config()
    facts = {
        "date": datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        "commit": _commit(),
        "processor": _processor(),
        "cores": str(len(cores())),
        "L3 cache": _read("/sys/devices/system/cpu/cpu0/cache/index3/size") or "unknown",
        "huge pages": _read("/sys/kernel/mm/transparent_hugepage/enabled") or "unknown",
        "malloc beside peers": PEER_MALLOC or "default",
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        "cyops": cyops.__version__,
        **{key: str(config[key]) for key in ("simd", "threads", "openmp")},
    }
    for package in _PACKAGES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            facts[package] = importlib.metadata.version(package)
    return facts
