"""Pictures for the tutorials: fields from VTU files, and curves from CSV tables.

It needs matplotlib and meshio (on Debian, python3-matplotlib and python3-meshio). A tutorial's
plot.py runs in the folder with the program's results, and finds this module through PYTHONPATH:

    PYTHONPATH=examples python3 examples/step-1/plot.py
"""

import csv
from typing import Any

import matplotlib.pyplot as plt
import meshio
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.tri import Triangulation
from mpl_toolkits.mplot3d.art3d import Poly3DCollection
from numpy.typing import NDArray

Array = NDArray[Any]

# They stay apart for colour-blind readers.
BLUE, ORANGE, GREEN, PURPLE, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#555555"

# For each of VTK's cells, its faces (a plane cell is its own): the nodes around the rim, followed
# by the centre if there is one.
FACES = {
    "triangle": [[0, 1, 2]],
    "triangle6": [[0, 3, 1, 4, 2, 5]],
    "quad": [[0, 1, 2, 3]],
    "quad9": [[0, 4, 1, 5, 2, 6, 3, 7, 8]],
    "tetra": [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]],
    "tetra10": [[0, 6, 2, 5, 1, 4], [0, 4, 1, 8, 3, 7], [0, 7, 3, 9, 2, 6], [1, 5, 2, 9, 3, 8]],
    "hexahedron": [
        [0, 4, 7, 3], [1, 2, 6, 5], [0, 1, 5, 4], [3, 7, 6, 2], [0, 3, 2, 1], [4, 5, 6, 7]
    ],
    "hexahedron27": [
        [0, 16, 4, 15, 7, 19, 3, 11, 20], [1, 9, 2, 18, 6, 13, 5, 17, 21],
        [0, 8, 1, 17, 5, 12, 4, 16, 22], [3, 19, 7, 14, 6, 18, 2, 10, 23],
        [0, 11, 3, 10, 2, 9, 1, 8, 24], [4, 12, 5, 13, 6, 14, 7, 15, 25],
    ],
}  # fmt: skip

# The triangles that draw a face, by its number of nodes.
TRIANGLES = {
    3: [[0, 1, 2]],
    4: [[0, 1, 2], [0, 2, 3]],
    6: [[0, 1, 5], [1, 2, 3], [3, 4, 5], [1, 3, 5]],
    9: [[n, (n + 1) % 8, 8] for n in range(8)],
}


class Field:
    """The visible faces of a VTU file: all cells of a plane mesh, or the skin of a solid."""

    def __init__(self, path: str) -> None:
        mesh = meshio.read(path)
        self.points: Array = mesh.points
        self.data: dict[str, Array] = mesh.point_data

        # Cells have points of their own where a field may jump, so faces are matched by position.
        step = 1e-9 * np.ptp(self.points, axis=0).max()
        place = np.unique(np.round(self.points / step), axis=0, return_inverse=True)[1].ravel()
        triangles, regions, edges = [], [], []
        for kind, cells in mesh.cells_dict.items():
            faces = np.concatenate([cells[:, face] for face in FACES[kind]])
            region = np.tile(mesh.cell_data_dict["region"][kind], len(FACES[kind]))
            _, first, count = np.unique(
                np.sort(place[faces]), axis=0, return_index=True, return_counts=True
            )
            visible = first[count == 1]
            for triangle in TRIANGLES[faces.shape[1]]:
                triangles.append(faces[visible][:, triangle])
                regions.append(region[visible])
            rim = faces[visible, :8]
            edges.append(np.stack([rim, np.roll(rim, 1, axis=1)], axis=2).reshape(-1, 2))
        self.triangles: Array = np.concatenate(triangles)
        self.regions: Array = np.concatenate(regions)
        self.edges: Array = np.concatenate(edges)

    def scalar(self, name: str) -> Array:
        """One number per point: the field's value, or a vector's length."""
        values = self.data[name]
        return np.linalg.norm(values, axis=1) if values.ndim > 1 else values


def new_figure(
    n_rows: int = 1, n_columns: int = 1, size: tuple[float, float] = (7, 4), **options: Any
) -> tuple[Any, Any]:
    """A figure and its axes in the tutorials' style. The options are those of subplots()."""
    plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})
    plt.rcParams.update({"legend.frameon": False, "axes.titlesize": 11, "savefig.dpi": 110})
    plt.rcParams["axes.prop_cycle"] = plt.cycler(color=[BLUE, ORANGE, GREEN, PURPLE, GREY])
    return plt.subplots(n_rows, n_columns, figsize=size, layout="constrained", **options)


def draw_plane(
    axes: Any, field: Field, name: str, scale: float = 1, cells: bool = False, **options: Any
) -> Any:
    """Contours of a field on a plane mesh, with lengths times scale; returned for colorbar()."""
    points = scale * field.points[:, :2]
    options = {"levels": 16, "cmap": "viridis", **options}
    mesh = Triangulation(points[:, 0], points[:, 1], field.triangles)
    contours = axes.tricontourf(mesh, field.scalar(name), **options)
    if cells:
        axes.add_collection(LineCollection(points[field.edges], colors="black", linewidths=0.2))
    axes.set_aspect("equal")
    return contours


def draw_solid(axes: Any, field: Field, values: Array, points: Array, **options: Any) -> Any:
    """The skin of a solid at the given points, with one value per triangle, on 3D axes."""
    corners = points[field.triangles]
    skin = Poly3DCollection(corners, array=values, **{"cmap": "viridis", **options})
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    light = normals @ [0.2, -0.45, 0.87] / np.linalg.norm(normals, axis=1)
    colours = skin.to_rgba(values)
    colours[:, :3] *= 0.8 + 0.2 * light[:, None]
    axes.add_collection3d(Poly3DCollection(corners, color=colours, linewidths=0.3))
    lower, upper = points.min(axis=0), points.max(axis=0)
    axes.set(xlim=(lower[0], upper[0]), ylim=(lower[1], upper[1]), zlim=(lower[2], upper[2]))
    axes.set_box_aspect(upper - lower)
    axes.set_axis_off()
    return skin


def read_table(path: str) -> dict[str, Array]:
    """The columns of a CSV file by their headers: numbers, or else text."""
    with open(path, newline="") as file:
        header, *rows = csv.reader(file)
    table = {}
    for name, column in zip(header, zip(*rows, strict=True), strict=True):
        try:
            table[name] = np.array(column, dtype=float)
        except ValueError:
            table[name] = np.array(column)
    return table
