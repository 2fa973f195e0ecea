"""What the system and the environment say of this process, and imports that survive a fork.

The files are Linux's. Elsewhere they are missing, and the defaults apply.
"""

import math
import os
import re
import sys
from _thread import RLock
from importlib import import_module
from types import ModuleType
from typing import Any

_FORKED_WITHOUT_EXEC = 0x40  # PF_FORKNOEXEC


def _read(path: str) -> str:
    try:
        with open(path, errors="surrogateescape") as file:
            return file.read()
    except OSError:
        return ""


def was_forked() -> bool:
    """Whether this process is a forked child, even if the fork came before our import."""
    if sys.platform != "linux":
        return False  # Wine shows the file too, but for another process
    # The fields after the command's name, which may itself hold spaces and brackets.
    fields = _read("/proc/self/stat").rpartition(")")[2].split()
    if len(fields) > 6 and (flags := int(fields[6])):
        return bool(flags & _FORKED_WITHOUT_EXEC)
    # gVisor shows no flags. A fork copies this vector of addresses, and an exec draws new ones.
    vector = _read("/proc/self/auxv")
    return bool(vector) and vector == _read(f"/proc/{os.getppid()}/auxv")


def _quota_in(folder: str) -> float:
    """The CPUs that one cgroup allows, under version 2 or version 1."""
    fields = _read(f"{folder}/cpu.max").split() or [
        _read(f"{folder}/cpu.cfs_{name}_us") for name in ("quota", "period")
    ]
    try:
        quota, period = map(int, fields)
    except ValueError:  # no such files, or a quota of "max"
        return math.inf
    return quota / period if quota > 0 and period > 0 else math.inf


def cpu_quota(membership: str = "/proc/self/cgroup", root: str = "/sys/fs/cgroup") -> int | None:
    """The tightest CPU quota on this process's cgroup or any above it, rounded up."""
    quota = math.inf
    for line in _read(membership).splitlines():
        controllers, _, path = line.partition(":")[2].partition(":")
        if controllers and "cpu" not in controllers.split(","):
            continue
        # Version 1 may list "cpuacct,cpu" and mount it as "cpu,cpuacct", or under "cpu" alone.
        mounts = {controllers, "cpu", "cpu,cpuacct", "cpuacct,cpu"} if controllers else {""}
        # A container may see its own cgroup at the root, under a path that names the host's.
        parts = path.strip("/").split("/")
        for mount in mounts:
            for depth in range(len(parts) + 1):
                quota = min(quota, _quota_in(os.path.join(root, mount, *parts[:depth])))
    return None if quota == math.inf else math.ceil(quota)


def thread_count(variable: str) -> int | None:
    """The first count in one of OpenMP's variables. Like OpenMP, ignore a malformed one."""
    match = re.fullmatch(r"\s*\+?0*([1-9][0-9]*)\s*(,.*)?", os.environ.get(variable, ""))
    return int(match[1]) if match else None


def worker_stack_bytes() -> int:
    """The stack that the environment asks OpenMP to give each worker, or 0."""
    for variable in ("OMP_STACKSIZE", "GOMP_STACKSIZE"):
        if match := re.fullmatch(
            r"\s*([0-9]+)\s*([BKMG]?)\s*", os.environ.get(variable, "").upper()
        ):
            return min(int(match[1]) << 10 * "BKMG".index(match[2] or "K"), sys.maxsize)
    return 0


def end_on_lost_errors() -> None:
    """Abort when a kernel fails a check that it cannot raise, which Python would only print.

    This is an audit hook, since pytest and others replace `sys.unraisablehook`.
    """

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "sys.unraisablehook":
            lost = arguments[1]
            # Cython gives the function's name as the object.
            if isinstance(lost.object, str) and lost.object.startswith("cyops."):
                os.write(2, f"check failed in {lost.object}: {lost.exc_value!r}\n".encode())
                os.abort()

    sys.addaudithook(watch)


# A child that is forked during another thread's import would wait for that import for ever.
_importing = RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_importing.acquire,
        after_in_parent=_importing.release,
        after_in_child=_importing.release,
    )


def imported(name: str) -> ModuleType:
    """One of our modules that is put off until it is needed."""
    with _importing:
        return import_module(name)
