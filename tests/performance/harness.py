"""What the sections of the benchmarks share: figures, programs and processor time."""

import json
import os
import resource
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

# A figure as it is saved.
Record = dict[str, Any]


@dataclass
class Figure:
    """One measured time, in processor seconds on one core."""

    name: str
    seconds: float
    peer: str | None = None
    peer_seconds: float | None = None

    # The least ratio of the peer's time to ours that is aimed at.
    target: float | None = None

    # The floating-point operations that the job needs, and whether they are in single precision.
    operations: float | None = None
    single_precision: bool = False

    # Whatever else belongs to the figure, such as errors.
    details: dict[str, Any] = field(default_factory=dict)

    def to_record(self, peak: float) -> Record:
        """With its ratio and its share of the peak, where it has them."""
        record = asdict(self)
        if self.peer_seconds is not None:
            record["ratio"] = self.peer_seconds / self.seconds
        if self.operations is not None:
            possible = peak * self.seconds * (2 if self.single_precision else 1)
            record["share_of_peak"] = self.operations / possible
        return record


def duration(seconds: float) -> str:
    units = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6))
    unit, size = next((entry for entry in units if seconds >= entry[1]), ("ns", 1e-9))
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def cells_of(record: Record) -> dict[str, str]:
    """A figure's row of a table, by the names of the columns."""
    cells = {"Job": record["name"], "ersatz": duration(record["seconds"])}
    cells |= dict.fromkeys(("Peer", "Ratio", "Target", "Of peak"), "")
    if "ratio" in record:
        ratio, target = record["ratio"], record["target"]
        cells["Peer"] = f"{record['peer']} {duration(record['peer_seconds'])}"
        cells["Ratio"] = f"{ratio:,.{0 if ratio >= 10 else 1 if ratio >= 2 else 2}f}×"
        if target is not None:
            cells["Target"] = f"{target:,.4g}× {'met' if ratio >= target else 'missed'}"
    if "share_of_peak" in record:
        cells["Of peak"] = f"{record['share_of_peak']:.0%}"
    cells["Details"] = "; ".join(
        f"{name}: {value:.3g}" if isinstance(value, float) else f"{name}: {value}"
        for name, value in record["details"].items()
    )
    return cells


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def command_seconds(*command: str | Path, n_repeats: int = 3) -> float:
    """The median processor time of a whole command, start-up and system time included."""

    def children_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(n_repeats):
        start = children_seconds()
        finished = subprocess.run(command, capture_output=True, text=True)
        if finished.returncode not in (0, 3):
            raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{finished.stderr}")
        times.append(children_seconds() - start)
    return statistics.median(times)


def medians(measure: Callable[[], dict[str, float]], n_rounds: int = 5) -> dict[str, float]:
    """Each time's median over rounds, so that a slow spell of the machine hits no job alone."""
    rounds = [measure() for _ in range(n_rounds)]
    return {name: statistics.median(times[name] for times in rounds) for name in rounds[0]}


def use_one_core() -> None:
    """For this process and all that it starts. Call it before a peer is imported."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"


@dataclass
class Bench:
    """Where a section finds the programs, and puts its files."""

    build: Path
    scratch: Path

    # The peers' results by name. Those of an earlier run are not measured again.
    peers: dict[str, Any]

    @property
    def ersatz(self) -> Path:
        return self.build / "bin" / "ersatz"

    def run_program(self, name: str, *arguments: str | Path) -> Any:
        """Builds NAME_benchmark.cc if need be, runs it, and returns the JSON that it prints."""
        target = f"{name}_benchmark"
        output_of("cmake", "--build", self.build, "--target", target)
        return json.loads(output_of(self.build / "tests" / "performance" / target, *arguments))

    def info(self, model: Path) -> Any:
        return json.loads(output_of(self.ersatz, "info", model, "--json"))

    def peer(self, name: str, measure: Callable[[], Any]) -> Any:
        if name not in self.peers:
            self.peers[name] = measure()
        return self.peers[name]

    @cached_property
    def peak(self) -> float:
        """Operations per second in double precision. Single precision has twice as many."""
        return float(self.run_program("peak"))
