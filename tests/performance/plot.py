"""Draws doc/performance.png from the JSON file that benchmarks.py saves.

PYTHONPATH=examples python3 tests/performance/plot.py build/benchmarks.json
"""

import json
import sys
from pathlib import Path

import plotting

sections = json.loads(Path(sys.argv[1]).read_text())["sections"]
figure, panels = plotting.new_figure(1, 2, size=(12, 4.6))

headline = [row for row in sections["reduced"] if row["peer"] == "pyMOR"]
sizes = [row for row in sections["sizes"] if row["target"] is not None]
for axes, rows, peer in zip(panels, (headline, sizes), ("pyMOR", "an Eigen loop"), strict=True):
    names = [row["name"] for row in rows]
    colors = [plotting.BLUE if row["ratio"] >= row["target"] else plotting.ORANGE for row in rows]
    axes.scatter([row["ratio"] for row in rows], names, color=colors, label="measured")
    axes.scatter([row["target"] for row in rows], names, marker="|", color="k", label="target")
    axes.set(xscale="log", xlabel=f"times faster than {peer}")
    axes.tick_params(axis="y", labelsize=8)
    axes.invert_yaxis()
panels[0].legend(loc="upper right")

figure.savefig(Path(__file__).resolve().parents[2] / "doc" / "performance.png")
