"""Draws bracket.png from the field that step-2 writes."""

import plotting
from matplotlib.colors import ListedColormap

MAGNIFICATION = 50

field = plotting.Field("bracket.vtu")
figure, (left, right) = plotting.new_figure(1, 2, (9.5, 4.2), subplot_kw={"projection": "3d"})

materials = ListedColormap(["#9aa5b1", "#f0b860"])
plotting.draw_solid(left, field, field.regions, field.points, cmap=materials)
left.set_title("The steel plate (grey) and the arm")

stress = field.scalar("von_mises")[field.triangles].mean(axis=1)
bent = field.points + MAGNIFICATION * field.data["u"]
skin = plotting.draw_solid(right, field, stress, bent)
figure.colorbar(skin, ax=right, label="von Mises stress [MPa]", shrink=0.7)
right.set_title(f"The surrogate's field, displacements × {MAGNIFICATION}")

for axes in (left, right):
    axes.view_init(elev=14, azim=-52)
figure.savefig("bracket.png")
