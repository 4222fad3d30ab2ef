"""Draws kinds.png, sizes.png and affine.png from the tables that step-7 writes."""

import numpy as np
import plotting


def rows(path: str, column: str, value: str) -> dict[str, plotting.Array]:
    """The rows of a table that have this value in this column."""
    table = plotting.read_table(path)
    return {name: entries[table[column] == value] for name, entries in table.items()}


figure, (by_epsilon, by_size, by_time) = plotting.new_figure(1, 3, size=(11, 3.6))
built = rows("kinds.csv", "kind", "constructed")
by_epsilon.loglog(built["setting"], built["setting"], "--", color=plotting.GREY, label="ε")
by_epsilon.loglog(built["setting"], built["error"], "o-", label="constructed")
by_epsilon.set(xlabel="ε", ylabel="largest relative error", title="Error against ε")
by_epsilon.invert_xaxis()
by_epsilon.legend()
for kind, style in [("constructed", "o-"), ("trained", "s-"), ("reduced", "D")]:
    some = rows("kinds.csv", "kind", kind)
    by_time.loglog(some["seconds"], some["error"], style, label=kind)
    if kind != "reduced":
        by_size.loglog(some["weights"], some["error"], style, label=kind)
by_size.set(xlabel="weights W", title="Error against size")
by_time.set(xlabel="seconds a query", title="Error against time")
by_size.legend()
by_time.legend(loc="center left")
figure.savefig("kinds.png")

figure, panels = plotting.new_figure(1, 3, size=(11, 3.6))
for axes, (variable, label, fixed, power) in zip(
    panels,
    [
        ("digits", "log₁₀(1/ε)", "N = 8, p = 4", 1),
        ("N", "basis vectors N", "ε = 1e-4, p = 4", 3),
        ("p", "parameters p", "ε = 1e-4, N = 8", 1),
    ],
    strict=True,
):
    some = rows("sizes.csv", "variable", variable)
    x, weights = some["value"], some["weights"]
    axes.loglog(x, weights, "o-", label="measured")
    guide = weights[0] * (x / x[0]) ** power
    axes.loglog(x, guide, "--", color=plotting.GREY, label=f"slope {power}")
    axes.set(xlabel=label, ylabel="weights W", title=fixed)
    ticks = [tick for tick in (1, 2, 4, 8, 16, 32) if x[0] <= tick <= x[-1]]
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.set_xticks([], minor=True)
    axes.legend()
figure.savefig("sizes.png")

figure, axes = plotting.new_figure(size=(6, 4))
for family, rate, colour in [("wavelets", 0.5, plotting.BLUE), ("shearlets", 1, plotting.ORANGE)]:
    some = rows("affine.csv", "family", family)
    weights, errors = some["weights"], some["error"]
    axes.loglog(weights, errors, "o-", color=colour, label=family)
    terms = some["terms"][-5:]
    guide = errors[-5] * (terms / terms[0]) ** -rate
    axes.loglog(weights[-5:], guide, "--", color=colour, label=f"$M^{{-{rate}}}$")
    if family == "shearlets":
        guide *= (np.log(terms) / np.log(terms[0])) ** 1.5
        axes.loglog(weights[-5:], guide, ":", color=colour, label=r"$M^{-1} (\log M)^{3/2}$")
axes.set(xlabel="weights W, of M terms", ylabel="L² error", title="An inclusion with a curved edge")
axes.legend()
figure.savefig("affine.png")
