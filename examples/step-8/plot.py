"""Draws shelf.png from the field and the studies that step-8 writes."""

import json
from pathlib import Path

import numpy as np
import plotting

figure, (left, right) = plotting.new_figure(1, 2, (10, 3.4))

field = plotting.Field("shelf.vtu")
contours = plotting.draw_plane(left, field, "von_mises", levels=np.arange(0, 301, 20), extend="max")
figure.colorbar(contours, ax=left, label="von Mises stress × thickness [N/mm]", shrink=0.85)
best = json.loads(Path("optimum.json").read_text())["best"]
for name, place in (("flange", (100, 4)), ("strut", (120, -84)), ("web", (45, -52))):
    label = f"{name}\n" if name == "web" else f"{name} "
    left.text(*place, f"{label}{best['t_' + name]:.2f} mm", ha="center", fontsize=8)
left.set(title="The lightest safe design", xlabel="x [mm]", ylabel="y [mm]", ylim=(-125, 18))

for name, label in (("first", "one sheet"), ("last", "lightest safe design")):
    study = json.loads(Path(name + ".json").read_text())
    histogram = study["outputs"]["tip_y"]["histogram"]
    edges = np.linspace(histogram["lower"], histogram["upper"], len(histogram["densities"]) + 1)
    share = 100 * study["probabilities"][0]["probability"]
    right.stairs(histogram["densities"], -edges, label=f"{label}: {share:.2g}% fail", linewidth=1.5)
right.axvline(0.5, color=plotting.GREY, linestyle="--", ymax=0.75)
right.set(title="The sag under an uncertain load and alloy", xlabel="sag [mm]", ylabel="density")
right.set_ylim(top=1.25 * right.get_ylim()[1])
right.legend()
figure.savefig("shelf.png")
