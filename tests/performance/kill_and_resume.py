#!/usr/bin/env python3
"""Kills builds at seeded moments in each stage, resumes them, and measures the work done again.

A build on one rank gets SIGKILL, and copies of its checkpoint are resumed on one rank and on two.
"Extra" is the processor time that a resumed build takes to the end of the stage, less what an
unbroken one on as many ranks takes from the same moment. "Loading" is the part of that in which
the new process only gets its mesh and matrices back: the set-up when all of it is kept. The rest
is "lost". The last copy of each job is built to its end, and compared with the unbroken model.
"""

import argparse
import csv
import json
import os
import random
import re
import select
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import offline_problems as problems
from harness import output_of

Entries = dict[str, object]

# For each stage, the processor time of all ranks at its end.
Timeline = dict[str, float]

INCLUSION: Entries = {
    "Parameters": "k in [2, 10]; r in [0.1, 0.4]; c[2] in [0.3, 0.7]",
    "Outputs": "average = mean(u)",
    "Material/Conductivity": "if((x - c[0])^2 + (y - c[1])^2 < r^2, k, 1)",
    "Loads/Source": 1,
    "Boundary/Value": 0,
}


def network(n_steps: int) -> Entries:
    return {"Network/Train": "true", "Network/Steps": n_steps, "Network/Batch size": 256}


JOBS: dict[str, Callable[[Path], Entries]] = {
    "interpolation": lambda _: problems.bulged_duct(3400),
    "field": lambda _: problems.aquifer(50000, 150, 30),
    "pod": lambda _: (
        problems.grid(2, 6400)
        | INCLUSION
        | network(500)
        | {"Network/Snapshots": 2500, "Reduced basis/Maximum size": 1000}
    ),
    "greedy": lambda _: problems.layers(2000, 16) | problems.fixed_size(250) | network(12000),
    "outputs": lambda folder: problems.stretched_notch(folder, 40),
}


def processes_of(session: int) -> dict[int, float]:
    """The processor time of each process of a session."""
    times = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = file.read_text().rpartition(")")[2].split()
            if int(fields[3]) == session:
                ticks = int(fields[11]) + int(fields[12])
                times[int(file.parent.name)] = ticks / os.sysconf("SC_CLK_TCK")
    return times


@dataclass
class Job:
    """One problem, which is built in the folder `work` beside it."""

    program: Path
    problem: Path

    # Whether all ranks share each solve.
    is_distributed: bool

    @property
    def work(self) -> Path:
        return self.problem.parent / "work"

    def start_from(self, source: Path | None) -> None:
        shutil.rmtree(self.work, ignore_errors=True)
        self.work.mkdir()
        if source is not None:
            shutil.copytree(source, self.work, dirs_exist_ok=True)

    def build(self, n_ranks: int, is_over: Callable[[Timeline, float], bool]) -> Timeline:
        """Builds until the end, or until SIGKILL is called for by the timeline and the time."""
        command = [str(self.program), "build", str(self.problem), "-o", "m.ersatz", "--resume"]
        if self.is_distributed:
            command += ["--set", f"Solver/Ranks per solve={n_ranks}"]
        if n_ranks > 1:
            command = ["mpiexec", "-n", str(n_ranks), *command]
        timeline: Timeline = {}
        times: dict[int, float] = {}
        with subprocess.Popen(
            command,
            bufsize=0,
            cwd=self.work,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            assert process.stderr is not None
            line = ""
            while not is_over(timeline, sum(times.values())):
                has_line = select.select([process.stderr], [], [], 0.1)[0]
                times |= processes_of(process.pid)
                if has_line and not (text := process.stderr.readline()):
                    if process.wait() not in (0, 3):
                        raise RuntimeError(f"{self.problem.name}: {line}")
                    return timeline
                if has_line and (
                    end := re.match(r"(.+?): .*\(.* (s|min)\)$", line := text.decode())
                ):
                    timeline.setdefault(end[1], sum(times.values()))
            for rank in processes_of(process.pid):
                with suppress(ProcessLookupError):
                    os.kill(rank, signal.SIGKILL)
        return timeline

    def kill_at(self, moment: float, copy: Path) -> None:
        self.start_from(None)
        self.build(1, lambda _, seconds: seconds >= moment)
        shutil.rmtree(copy, ignore_errors=True)
        self.work.rename(copy)

    def resume(self, copy: Path, n_ranks: int, stages: list[str]) -> Timeline:
        """Until one of the stages has ended."""
        self.start_from(copy)
        return self.build(n_ranks, lambda timeline, _: any(stage in timeline for stage in stages))

    def answers(self) -> list[dict[str, str]]:
        """The model's outputs and bounds at one point."""
        model = self.work / "m.ersatz"
        info = json.loads(output_of(self.program, "info", model, "--json"))
        point = [f"{p['name']}={0.6 * p['lower'] + 0.4 * p['upper']}" for p in info["parameters"]]
        return list(csv.DictReader(output_of(self.program, "eval", model, *point).splitlines()))


def span(timeline: Timeline, stage: str) -> tuple[float, float]:
    ends = [0.0, *timeline.values()]
    index = list(timeline).index(stage)
    return ends[index], ends[index + 1]


def moment_of(timeline: Timeline, stage: str, share: float) -> float:
    start, end = span(timeline, stage)
    return start + share * (end - start)


def disagreement(first: dict[str, str], second: dict[str, str]) -> float:
    """The largest difference of an output, as a share of the sum of its two bounds or estimates."""
    return max(
        abs(float(first[output]) - float(second[output])) / (float(size) + float(second[name]))
        for name, size in first.items()
        if (output := re.sub("_(bound|estimate)$", "", name)) in first and output != name
    )


def measure(job: Job, options: argparse.Namespace) -> None:
    """Prints the job's rows of the table."""
    unbroken, loading, copy = {}, {}, job.problem.parent / "killed"
    for n_ranks in options.ranks:
        job.start_from(None)
        unbroken[n_ranks] = job.build(n_ranks, lambda *_: False)
    expected = job.answers()[0]
    stages = list(unbroken[1])
    job.kill_at(span(unbroken[1], "Set-up")[1] + 4, copy)
    for n_ranks in options.ranks:
        loading[n_ranks] = job.resume(copy, n_ranks, ["Set-up"])["Set-up"]

    shares = random.Random(f"{options.seed} {job.problem.stem}")
    for index, stage in enumerate(stages):
        start, end = span(unbroken[1], stage)
        if end - start < options.shortest or (options.stages and stage not in options.stages):
            continue
        for share in (shares.uniform(0.3, 0.95) for _ in range(options.kills)):
            job.kill_at(moment_of(unbroken[1], stage, share), copy)
            cells = [job.problem.stem, stage, f"{end - start:.1f}", f"{share * (end - start):.1f}"]
            for n_ranks, timeline in unbroken.items():
                resumed = job.resume(copy, n_ranks, stages[index:])
                last = next(name for name in resumed if name in stages[index:])
                extra = resumed[last] - timeline[last] + moment_of(timeline, stage, share)
                cells += [f"{x:.1f}" for x in (extra, loading[n_ranks], extra - loading[n_ranks])]
            print("| " + " | ".join(cells) + " |", flush=True)

    job.resume(copy, options.ranks[-1], [])
    if (difference := disagreement(expected, job.answers()[0])) > 1:
        raise RuntimeError(f"{job.problem.name}: the models differ by {difference} of their bounds")


def main() -> None:
    """Prints the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=", ".join(JOBS))
    parser.add_argument("--program", type=Path, default=Path("build/bin/ersatz"))
    parser.add_argument("--kills", type=int, default=2, help="in each stage")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--shortest", type=float, default=3, help="seconds of a stage that counts")
    parser.add_argument("--stages", nargs="+", help="as the build prints them; by default all")
    parser.add_argument("--other-ranks", type=int, default=2)
    parser.add_argument("--distributed", action="store_true", help="all ranks share each solve")
    options = parser.parse_args()
    options.ranks = sorted({1, options.other_ranks})
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")

    columns = ["Job", "Stage", "Lasts (s)", "Killed after"]
    columns += [f"{name} on {n}" for n in options.ranks for name in ("Extra", "Loading", "Lost")]
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|", flush=True)
    for name in options.jobs:
        with tempfile.TemporaryDirectory() as folder:
            problem = Path(folder) / f"{name}.prm"
            problem.write_text(problems.problem(JOBS[name](Path(folder))))
            measure(Job(options.program.resolve(), problem, options.distributed), options)


if __name__ == "__main__":
    main()
