"""The problems of section_offline.py, as functions of their size."""

import subprocess
from pathlib import Path

# A plate with two bores and a rib of another material, held at one end and pulled at the other.
BRACKET = """
SetFactory("OpenCASCADE");
Box(1) = {0, 0, 0, 4, 2, 0.5};
Cylinder(2) = {1, 1, -1, 0, 0, 3, 0.4};
Cylinder(3) = {3, 1, -1, 0, 0, 3, 0.3};
BooleanDifference(4) = {Volume{1}; Delete;}{Volume{2, 3}; Delete;};
Box(5) = {1.8, 0, 0.5, 0.4, 2, 0.6};
BooleanFragments{Volume{4, 5}; Delete;}{}
Physical Volume("plate") = {4};
Physical Volume("rib") = {5};
Physical Surface("root") = Surface In BoundingBox{-0.1, -1, -1, 0.1, 3, 3};
Physical Surface("tip") = Surface In BoundingBox{3.9, -1, -1, 4.1, 3, 3};
"""

# A strip with a round notch.
NOTCH = """
SetFactory("OpenCASCADE");
Rectangle(1) = {0, 0, 0, 3, 1};
Disk(2) = {1.5, 1, 0, 0.3};
BooleanDifference(3) = {Surface{1}; Delete;}{Surface{2}; Delete;};
Physical Surface("strip") = {3};
Physical Curve("root") = Curve In BoundingBox{-0.1, -1, -1, 0.1, 2, 1};
Physical Curve("tip") = Curve In BoundingBox{2.9, -1, -1, 3.1, 2, 1};
"""


def problem(entries: dict[str, object]) -> str:
    """The text of a problem file, without a network unless the entries ask for one."""
    lines = []
    for path, value in ({"Network/Train": "false"} | entries).items():
        section, _, name = path.rpartition("/")
        line = f"set {name} = {value}"
        lines.append(f"subsection {section}\n  {line}\nend" if section else line)
    return "\n".join(lines) + "\n"


def grid(dimension: int, n_cells: float) -> dict[str, object]:
    """The unit square or cube."""
    return {
        "Mesh/Dimension": dimension,
        "Mesh/Generator": "subdivided_hyper_cube",
        "Mesh/Arguments": f"{round(n_cells ** (1 / dimension))} : 0 : 1 : true",
    }


def gmsh(folder: Path, geometry: str, dimension: int, size: float) -> dict[str, object]:
    source = folder / f"{dimension}d-{size:.4f}.geo"
    mesh = source.with_suffix(".msh")
    if not mesh.exists():
        source.write_text(geometry)
        command = ["gmsh", f"-{dimension}", "-v", "1", "-clmax", str(size), str(source)]
        subprocess.run(command, check=True)
    return {"Mesh/File": mesh.name}


def fixed_size(n_vectors: int) -> dict[str, object]:
    return {"Reduced basis/Tolerance": 0, "Reduced basis/Maximum size": n_vectors}


def layers(n_cells: float, n_layers: int) -> dict[str, object]:
    """Heat through slanted layers, one term each."""
    return grid(2, n_cells) | {
        "Parameters": f"k[{n_layers}] in [0.2, 5] log",
        "Outputs": "work = compliance",
        "Material/Conductivity": f"k[floor({n_layers}*(0.7*x + 0.3*y))]",
        "Loads/Source": "1 + x*y",
        "Boundary/Value": "0, 3: 0",
    }


def sensors(count: int) -> dict[str, object]:
    places = ((0.618034 * i % 1, (i + 0.5) / count) for i in range(count))
    outputs = (f"s{i} = value(u, {x:.4f}, {y:.4f})" for i, (x, y) in enumerate(places))
    return {"Outputs": "; ".join(outputs)}


def cooled_bracket(folder: Path, scale: float) -> dict[str, object]:
    return gmsh(folder, BRACKET, 3, 0.1 / scale ** (1 / 3)) | {
        "Parameters": "k in [5, 200] log; h in [1, 50] log; q in [100, 900]",
        "Outputs": "hottest = maximum(u); rib = mean(u, rib); loss = flux(root)",
        "Material/Conductivity": "rib: k; plate: 40",
        "Boundary/Value": "root: 60",
        "Boundary/Flux": "tip: q",
        "Boundary/Convection": "*: h, 20",
    }


def pulled_bracket(folder: Path, scale: float) -> dict[str, object]:
    return gmsh(folder, BRACKET, 3, 0.2 / scale ** (1 / 3)) | {
        "Physics": "elasticity",
        "Parameters": "E in [7e10, 2e11]; p[2] in [-1e6, 1e6]",
        "Outputs": "peak = maximum(von_mises); sag = mean(u_z, tip)",
        "Material/Young modulus": "rib: E; plate: 1e11",
        "Material/Poisson ratio": 0.3,
        "Boundary/Displacement": "root: 0",
        "Boundary/Traction": "tip: p[0], 0, p[1]",
    }


def stretched_notch(folder: Path, scale: float) -> dict[str, object]:
    return gmsh(folder, NOTCH, 2, 0.09 / scale**0.5) | {
        "Physics": "plane stress",
        "Parameters": "L in [0.7, 1.5]; nu in [0.2, 0.4]; shear in [-0.2, 0.2]",
        "Outputs": "peak = maximum(von_mises); usual = mean(von_mises); work = compliance",
        "Mesh/Degree": 2,
        "Mesh/Map": "L*x, y",
        "Material/Young modulus": 200,
        "Material/Poisson ratio": "nu",
        "Boundary/Displacement": "root: 0",
        "Boundary/Traction": "tip: 1, shear",
    }


def warm_spot(n_cells: float) -> dict[str, object]:
    """A conductivity that must be interpolated."""
    return grid(2, n_cells) | {
        "Parameters": "a in [0.3, 0.7]; b in [0.3, 0.7]",
        "Outputs": "average = mean(u)",
        "Material/Conductivity": "1 + 2/(1 + 2*(x - a)^2 + 2*(y - b)^2)",
        "Loads/Source": 1,
        "Boundary/Value": "0: 0",
    }


def bulged_duct(n_cells: float) -> dict[str, object]:
    """A map that is not affine."""
    return grid(3, n_cells) | {
        "Parameters": "bulge in [0, 0.4]; L in [1, 3]",
        "Outputs": "through = flux(0)",
        "Mesh/Degree": 2,
        "Mesh/Map": "L*x, y*(1 + bulge*sin(pi*x)), z",
        "Material/Conductivity": 1,
        "Boundary/Value": "0: 0; 1: 1",
    }


def waves(n_cells: float) -> dict[str, object]:
    """A series in the position that is written out by hand, and so POD."""
    return aquifer(n_cells, 1, 100) | {
        "Random fields": "",
        "Parameters": "a[12] in [-1, 1]",
        "Material/Conductivity": "exp(sum(i, 1, 12, a[i - 1]*sin(i*pi*x)*cos((13 - i)*y)/i))",
    }


def aquifer(n_cells: float, n_modes: int, n_snapshots: int) -> dict[str, object]:
    """A random field, and so POD. The network gets a token training."""
    return grid(2, n_cells) | {
        "Random fields": f"g = matern(nu=1.5, length=0.3, deviation=0.8, modes={n_modes})",
        "Outputs": "head = value(u, 0.4, 0.6); through = flux(0)",
        "Material/Conductivity": "exp(g)",
        "Boundary/Value": "0: 0; 1: 1",
        "Reduced basis/Maximum size": 40,
        "Network/Train": "true",
        "Network/Steps": 5,
        "Network/Snapshots": n_snapshots,
    }
