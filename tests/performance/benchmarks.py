#!/usr/bin/env python3
"""Measures ersatz beside its peers, in processor time on one core.

Each section_NAME.py here has a function measure(bench) that yields figures. A run of all
sections, or of some with --write, also writes them into doc/performance.md.
"""

import argparse
import importlib
import json
import platform
import tempfile
from pathlib import Path
from typing import Any

from harness import Bench, Figure, Record, cells_of, use_one_core
from publish import PAGE, publish

HERE = Path(__file__).resolve().parent
SLOWEST_SECTION = "network"
ROW = "{:<58} {:>9} {:>21} {:>8} {:>13} {:>8}"


def show(figure: Figure, peak: float) -> Record:
    """Prints a figure's row, and returns its record."""
    record = figure.to_record(peak)
    *cells, details = cells_of(record).values()
    print(ROW.format(*cells) + (f"\n    {details}" if details else ""), flush=True)
    return record


def main() -> None:
    names = (path.stem.removeprefix("section_") for path in HERE.glob("section_*.py"))
    known = sorted(names, key=lambda name: (name == SLOWEST_SECTION, name))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"some of {', '.join(known)}; by default all")
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument("--json", type=Path, help="where to save; BUILD/benchmarks.json by default")
    parser.add_argument("--peers-from", type=Path, help="take the peers' times from a saved run")
    parser.add_argument("--write", action="store_true", help="write the named sections' tables")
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
        results = {
            "machine": platform.machine(),
            "peak": bench.peak,
            "peers": peers,
            "sections": sections,
        }
        for name in arguments.sections or known:
            print("\n" + ROW.format(name.upper(), "ersatz", "peer", "ratio", "target", "of peak"))
            figures = importlib.import_module(f"section_{name}").measure(bench)
            sections[name] = [show(figure, bench.peak) for figure in figures]
            path.write_text(json.dumps(results, indent=2) + "\n")
    print(f"\nSaved in {path}")
    if arguments.write or not arguments.sections:
        publish(results)
        print(f"Wrote {PAGE}")


if __name__ == "__main__":
    main()
