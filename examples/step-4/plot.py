"""Draws race.png from the tables that step-4 writes."""

import plotting

figure, panels = plotting.new_figure(1, 2, size=(9.5, 3.9))

for axes, name, title in zip(panels, ("few", "many"), ("4 blocks", "36 blocks"), strict=True):
    table = plotting.read_table(f"{name}.csv")
    for method, label, style, color in (
        ("reduced", "reduced solve", "o-", plotting.BLUE),
        ("network", "network", "s-", plotting.ORANGE),
    ):
        rows = table["method"] == method
        axes.loglog(table["seconds"][rows], table["error"][rows], style, color=color, label=label)
    full = table["seconds"][table["method"] == "finite elements"][0]
    axes.axvline(full, color=plotting.GREY, linestyle="--", label="finite elements")
    axes.set(title=title, xlabel="seconds per query", ylabel="mean relative H¹ error")
    axes.legend(loc="upper center")

figure.savefig("race.png")
