"""Draws fins.png from the files that step-3 writes."""

import numpy as np
import plotting

TAPERS = [1.0, 0.6, 0.2]

figure, grid = plotting.new_figure(4, 1, (8, 6.4), height_ratios=[1, 1, 1, 4])
*shapes, curves = grid
table = plotting.read_table("fins.csv")

for index, taper in enumerate(TAPERS):
    field = plotting.Field(f"fin-{index}.vtu")
    levels = np.arange(30, 80.1, 2.5)
    contours = plotting.draw_plane(shapes[index], field, "u", 1e3, levels=levels, cmap="inferno")
    shapes[index].set(xlim=(0, 70), ylim=(-3, 3), yticks=[], title=f"The best of taper {taper}")
    shapes[index].spines["left"].set_visible(False)

    rows = table["taper"] == taper
    length, heat = 1e3 * table["length"][rows], table["heat"][rows]
    curves.plot(length, heat, "o-", markevery=[heat.argmax()], label=f"taper {taper}")

shapes[-1].set_xlabel("distance from the wall [mm]")
figure.colorbar(contours, ax=shapes, label="temperature [°C]", ticks=range(30, 81, 10))
curves.set(xlabel="length [mm], at a section of 100 mm²", ylabel="heat given off [W/m]")
curves.legend()
figure.savefig("fins.png")
