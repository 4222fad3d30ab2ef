"""The plate from Python: the chip's temperature over a grid of designs, and one whole field.

Usage: python step-6.py plate.ersatz plate.basis [PICTURE.png]
"""

import sys

import numpy as np

import ersatz

model = ersatz.Model(sys.argv[1])
basis = ersatz.Basis(model, sys.argv[2])

k, h = np.meshgrid(*(np.linspace(lower, upper, 300) for lower, upper in model.ranges[:2]))
answers = model.evaluate(np.stack([k, h, np.full_like(k, 10)], axis=-1))
assert answers.bounds is not None
rise, bound = answers.outputs[..., 0], answers.bounds[..., 0]
print(f"{np.mean(rise + bound <= 40):.1%} of {rise.size} designs are proved safe at 10 W,")
print(
    f"{np.mean(rise - bound > 40):.1%} are proved unsafe; the largest bound is {bound.max():.1e} K"
)

if len(sys.argv) > 3:
    from matplotlib import pyplot

    figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 3.2), layout="constrained")
    field = basis.field([200, 50, 10])[:, 0]
    figure.colorbar(left.tricontourf(*(1000 * basis.nodes.T), field, 16, cmap="inferno"))
    left.set(title="Rise in K at k = 200, h = 50, 10 W", xlabel="x [mm]", ylabel="y [mm]")
    left.set_aspect("equal")
    right.clabel(right.contour(k, h, rise, [15, 20, 30, 40, 60, 100], colors="black"))
    right.set(title="The chip's rise in K at 10 W", xlabel="k [W/m K]", ylabel="h [W/m² K]")
    figure.savefig(sys.argv[3], dpi=80)
