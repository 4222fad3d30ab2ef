"""Draws block.png from the files that step-1 writes."""

import plotting

figure, (left, right) = plotting.new_figure(1, 2, size=(9.5, 3.9))

contours = plotting.draw_plane(left, plotting.Field("block.vtu"), "u")
figure.colorbar(contours, label="temperature")
left.set(title="The surrogate's field", xlabel="x", ylabel="y")
for x, y, k in [(0.03, 0.03, 0.2), (0.8, 0.03, 5), (0.03, 0.93, 1), (0.8, 0.93, 0.4)]:
    left.text(x, y, f"k = {k}", color="white")

table = plotting.read_table("convergence.csv")
right.semilogy(table["N"], table["largest bound"], "s--", color=plotting.ORANGE, label="bound")
right.semilogy(table["N"], table["largest error"], "o-", color=plotting.BLUE, label="true error")
right.set(title="The worst of 30 fresh points", xlabel="basis vectors N", xticks=table["N"])
right.set(ylabel="relative error in the energy norm")
right.legend()

figure.savefig("block.png")
