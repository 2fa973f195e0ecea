"""What a run measured, and its JSON form."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    library: str
    idiom: str
    seconds: float


@dataclass(frozen=True)
class Memory:
    """Peak bytes allocated: by an op beyond its result, or by a whole job."""

    cyops: int
    numpy: int
    limit: int


@dataclass(frozen=True)
class Row:
    suite: str
    case: str
    workload: str
    elements: int
    memory: Memory
    timings: list[Timing]
    """cyops, then NumPy's usual idiom, then the peers. Empty if the suite is not timed."""
    floor: float | None = None
    target: float | None = None
    simd: str | None = None
    data: str = ""
    """The input, in words."""
    floor_target: float | None = None
    lazy_operators: int = 0
    pattern: str | None = None
    beside: float | None = None
    """The seconds that the build named by `--beside` took."""

    @property
    def seconds(self) -> float:
        return self.timings[0].seconds

    @property
    def numpy_seconds(self) -> float:
        return self.timings[1].seconds

    @property
    def speedup(self) -> float:
        return self.numpy_seconds / self.seconds

    @property
    def over_floor(self) -> float | None:
        return None if self.floor is None else self.seconds / self.floor

    @property
    def best_peer(self) -> Timing:
        """The fastest rival, which may be NumPy's usual idiom."""
        return min(self.timings[1:], key=lambda timing: timing.seconds)

    @property
    def lead(self) -> float:
        """The speed-up over the fastest rival."""
        return self.best_peer.seconds / self.seconds


@dataclass
class Run:
    machine: dict[str, str]
    rows: list[Row] = field(default_factory=list)
    import_seconds: float | None = None
    skipped: list[str] = field(default_factory=list)
    """Rivals and measurements that the run had to do without."""
    failures: list[str] = field(default_factory=list)
    """Cases in which cyops raised or was wrong, and which were therefore not timed."""

    def extend(self, other: "Run") -> None:
        self.rows += other.rows
        self.skipped += other.skipped
        self.failures += other.failures

    def suite(self, *names: str) -> list[Row]:
        return [row for row in self.rows if row.suite in names]

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1))

    @classmethod
    def load(cls, path: Path) -> "Run":
        fields = json.loads(path.read_text())
        for row in fields["rows"]:
            row["memory"] = Memory(**row["memory"])
            row["timings"] = [Timing(**timing) for timing in row["timings"]]
        return cls(**fields | {"rows": [Row(**row) for row in fields["rows"]]})
