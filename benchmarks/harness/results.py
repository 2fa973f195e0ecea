"""What a run measured, and its JSON form."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

USUAL_NUMPY, BEST_RIVAL, BEST_PEER, FLOOR = "usual NumPy", "best rival", "best peer", "floor"
ONE_FUNCTION = "one function"
NO_RIVAL = "no rival"
"""It takes no time, so that a target's allowance is all the time that there is."""
# Of the saved form. Files without one are from the releases up to 0.3.0.
VERSION = 4
TIE = 0.95
_NEAR_FLOOR = 1.25


@dataclass(frozen=True)
class Timing:
    library: str
    idiom: str
    seconds: float
    first: float | None = None
    """The seconds of a function's first call, which compiles or rewrites it."""


@dataclass(frozen=True)
class Memory:
    """Peak bytes allocated: by an op beyond its result, or by a whole function."""

    cyops: int
    numpy: int
    limit: int | None = None


@dataclass(frozen=True)
class Target:
    ratio: float
    over: str = USUAL_NUMPY
    """One of the names above, or a library."""
    allowance: float = 0
    """The seconds that are added to the rival's."""


@dataclass(frozen=True)
class Row:
    suite: str
    case: str
    workload: str
    elements: int
    memory: Memory
    timings: list[Timing]
    """cyops, then NumPy's usual idiom, then the other rivals. Old files have rows with fewer."""
    data: str = ""
    """The input, in words."""
    floor: float | None = None
    target: Target | None = None
    beside: dict[str, float] = field(default_factory=dict)
    """The seconds that each build of `--beside` took."""

    @property
    def seconds(self) -> float:
        return self.timings[0].seconds

    @property
    def speedup(self) -> float:
        """Over usual NumPy or, for a formula split over helpers, over the same in one function."""
        return self.over(ONE_FUNCTION) or self.timings[1].seconds / self.seconds

    def rival(self, name: str) -> Timing | None:
        """The fastest side that the name stands for, if any such ran."""
        sides = {
            USUAL_NUMPY: self.timings[1:2],
            BEST_RIVAL: self.timings[1:],
            BEST_PEER: [side for side in self.timings[1:] if side.library != "NumPy"],
            NO_RIVAL: [Timing(NO_RIVAL, "", 0)],
            FLOOR: [Timing(FLOOR, "", self.floor)] if self.floor else [],
        }.get(name, [side for side in self.timings if side.library == name])
        return min(sides, key=lambda side: side.seconds, default=None)

    def over(self, name: str) -> float | None:
        return (rival := self.rival(name)) and rival.seconds / self.seconds

    @property
    def on_target(self) -> bool | None:
        """None if there is no target, or if the rival that it names did not run."""
        if not (target := self.target) or not (rival := self.rival(target.over)):
            return None
        needed = TIE if target.ratio == 1 and not target.allowance else target.ratio
        # Memory may leave no room to reach the ratio.
        at_floor = self.seconds <= _NEAR_FLOOR * (self.floor or 0) and self.speedup >= 1
        return at_floor or (rival.seconds + target.allowance) / self.seconds >= needed


def _load_row(saved: dict[str, Any]) -> Row:
    """The releases saved a target, and the time of another build, as bare numbers."""
    row = {each.name: saved[each.name] for each in fields(Row) if saved.get(each.name) is not None}
    row["memory"] = Memory(**row["memory"])
    row["timings"] = [Timing(**timing) for timing in row["timings"]]
    if isinstance(target := row.get("target"), dict):
        row["target"] = Target(**target)
    elif target:
        row["target"] = Target(target, BEST_RIVAL if target == 1 else USUAL_NUMPY)
    if isinstance(row.get("beside"), float):
        row["beside"] = {"another build": row["beside"]}
    return Row(**row)


@dataclass
class Run:
    machine: dict[str, str]
    rows: list[Row] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Rivals and measurements that the run had to do without."""
    failures: list[str] = field(default_factory=list)
    """Cases in which cyops raised or was wrong, and which were therefore not timed."""
    commands: list[str] = field(default_factory=list)

    def extend(self, later: "Run") -> None:
        """Add a later run, whose outcome for a case replaces the earlier one."""
        timed = {f"{row.suite}: {row.case}: " for row in later.rows}
        redone = timed | {"{}: {}: ".format(*text.split(": ")) for text in later.failures}
        self.rows = [row for row in self.rows if f"{row.suite}: {row.case}: " not in redone]
        self.failures = [text for text in self.failures if not text.startswith(tuple(redone))]
        for name in ("rows", "skipped", "failures", "commands"):
            getattr(self, name).extend(getattr(later, name))
        for key, fact in later.machine.items():
            if fact not in self.machine.setdefault(key, fact).split(" and "):
                self.machine[key] += f" and {fact}"

    def suite(self, *names: str) -> list[Row]:
        """The rows of these suites that were timed against NumPy."""
        return [row for row in self.rows if row.suite in names and len(row.timings) > 1]

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"version": VERSION, **asdict(self)}, indent=1))

    @classmethod
    def load(cls, paths: Sequence[Path]) -> "Run":
        run = cls({})
        for path in paths:
            saved = json.loads(path.read_text())
            if (version := saved.pop("version", 0)) > VERSION:
                raise ValueError(f"{path} has version {version}, and needs a newer benchmark")
            rows = [_load_row(row) for row in saved["rows"]]
            if seconds := saved.pop("import_seconds", None):  # The releases kept it apart.
                name = "import cyops"
                timings = [Timing("cyops", name, seconds)]
                rows.append(Row("startup", name, name, 0, Memory(0, 0), timings))
            run.extend(cls(**saved | {"rows": rows}))
        return run
