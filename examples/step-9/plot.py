"""Draws posterior.png and slab.png from the fields and the studies that step-9 writes."""

import json
from pathlib import Path

import numpy as np
import plotting

TRUTH = [1.0, 4.0, 2.5, 1.5]

posteriors = json.loads(Path("calibration.json").read_text())["posterior"]
figure, panels = plotting.new_figure(1, 4, (10, 2.3))
for axes, truth, (name, posterior) in zip(panels, TRUTH, posteriors.items(), strict=True):
    histogram = posterior["histogram"]
    edges = np.linspace(histogram["lower"], histogram["upper"], len(histogram["densities"]) + 1)
    axes.axvspan(posterior["lower"], posterior["upper"], color="#e8e8e8")
    axes.stairs(histogram["densities"], edges, fill=True)
    axes.axvline(truth, color=plotting.ORANGE)
    axes.set(xlabel=f"{name} [W/(m K)]", yticks=[])
figure.suptitle("The posteriors, their 95% intervals (grey) and the truth (orange)", fontsize=11)
figure.savefig("posterior.png")

figure, (left, right) = plotting.new_figure(1, 2, (10, 3.2))
relevance = plotting.Field("relevance.vtu")
levels = np.arange(-210, 1, 10)
contours = plotting.draw_plane(left, relevance, "relevance", 1000, cmap="Blues_r", levels=levels)
figure.colorbar(contours, ax=left, label="slope × range [K]")
left.set_title("The sensitivity of the sensor low_left (star)")
left.plot(25, 0, "*", color="gold", markersize=16, markeredgecolor="black", clip_on=False, zorder=4)

contours = plotting.draw_plane(right, plotting.Field("heated.vtu"), "u", 1000, cmap="inferno")
figure.colorbar(contours, ax=right, label="temperature [°C]")
right.set_title("The slab under the optimal heating")
for axes in (left, right):
    axes.scatter([25, 75, 125] * 2, [0] * 3 + [50] * 3, c="w", ec="black", clip_on=False, zorder=3)
    axes.set(xlabel="x [mm]", ylabel="y [mm]", xlim=(0, 150), ylim=(0, 100))
figure.savefig("slab.png")
