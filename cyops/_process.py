"""What Linux says of this process. Elsewhere the files are missing and the defaults apply."""

import math
import os

_FORKED_WITHOUT_EXEC = 0x40  # PF_FORKNOEXEC


def _read(path: str) -> str:
    try:
        with open(path, errors="surrogateescape") as file:
            return file.read()
    except OSError:
        return ""


def was_forked() -> bool:
    """Whether this process is a forked child, even if the fork came before our import."""
    # The fields after the command's name, which may itself hold spaces and brackets.
    fields = _read("/proc/self/stat").rpartition(")")[2].split()
    return len(fields) > 6 and bool(int(fields[6]) & _FORKED_WITHOUT_EXEC)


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
        # A container may see its own cgroup at the root, under a path that names the host's.
        parts = path.strip("/").split("/")
        for depth in range(len(parts) + 1):
            quota = min(quota, _quota_in(os.path.join(root, controllers, *parts[:depth])))
    return None if quota == math.inf else math.ceil(quota)
