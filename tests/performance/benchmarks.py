#!/usr/bin/env python3
"""Measures ersatz beside its peers, in processor time on one core.

Each section_NAME.py here has a function measure(bench) that yields figures.
"""

import argparse
import dataclasses
import importlib
import json
import platform
import tempfile
from pathlib import Path
from typing import Any

from harness import Bench, Figure, use_one_core

HERE = Path(__file__).resolve().parent
ROW = "{:<58} {:>9} {:>21} {:>8} {:>13} {:>8}"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def show(figure: Figure, peak: float) -> dict[str, Any]:
    """Prints a figure's row, and returns the figure with its ratio and its share of the peak."""
    record = dataclasses.asdict(figure)
    peer = ratio = target = share = ""
    if figure.peer_seconds is not None:
        record["ratio"] = figure.peer_seconds / figure.seconds
        peer = f"{figure.peer} {duration(figure.peer_seconds)}"
        ratio = f"{record['ratio']:.1f}x"
        if figure.target is not None:
            target = f"{figure.target:g}x {'met' if record['ratio'] >= figure.target else 'MISSED'}"
    if figure.operations is not None:
        possible = peak * figure.seconds * (2 if figure.single_precision else 1)
        record["share_of_peak"] = figure.operations / possible
        share = f"{record['share_of_peak']:.0%}"
    print(ROW.format(figure.name, duration(figure.seconds), peer, ratio, target, share), flush=True)
    for name, value in figure.details.items():
        print(f"    {name}: {value:.3g}" if isinstance(value, float) else f"    {name}: {value}")
    return record


def main() -> None:
    known = sorted(path.stem.removeprefix("section_") for path in HERE.glob("section_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"some of {', '.join(known)}; by default all")
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument("--json", type=Path, help="where to save; BUILD/benchmarks.json by default")
    parser.add_argument("--peers-from", type=Path, help="take the peers' times from a saved run")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(known):
        parser.error(f"no section {', '.join(sorted(unknown))}; choose from {', '.join(known)}")

    use_one_core()
    peers = json.loads(arguments.peers_from.read_text())["peers"] if arguments.peers_from else {}
    path = arguments.json or arguments.build / "benchmarks.json"
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.build.resolve(), Path(scratch), peers)
        print(f"Peak of one core: {bench.peak / 1e9:.0f} GFLOP/s in double precision")
        sections: dict[str, Any] = {}
        results = {"machine": platform.machine(), "peak": bench.peak, "peers": peers}
        for name in arguments.sections or known:
            print("\n" + ROW.format(name.upper(), "ersatz", "peer", "ratio", "target", "of peak"))
            figures = importlib.import_module(f"section_{name}").measure(bench)
            sections[name] = [show(figure, bench.peak) for figure in figures]
            path.write_text(json.dumps(results | {"sections": sections}, indent=2) + "\n")
    print(f"\nSaved in {path}")


if __name__ == "__main__":
    main()
