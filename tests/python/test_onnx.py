"""Exported networks pass ONNX's checker, and give the answers of `ersatz eval` in ONNX Runtime."""

import csv
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

PROGRAM = Path(os.environ["ERSATZ_PROGRAM"]).resolve()

SQUARE = """
subsection Mesh
  set Dimension = 2
  set Generator = subdivided_hyper_rectangle
  set Arguments = 6, 6 : 0, 0 : 1, 1 : true
end
subsection Network
  set Steps = 100
end
"""

BEAM = """
set Physics    = plane stress
set Parameters = E in [1e9, 2e11] log; nu in [0.1, 0.4]; t in [1e4, 1e5]; d in [0, 1e-6]
set Outputs    = tip = mean(u_y, boundary 1); peak = maximum(von_mises); pull = reaction(y, 0); \\
                 usual = mean(von_mises)
subsection Material
  set Young modulus = if(x < 0.5, E, 7e10)
  set Poisson ratio = nu
end
subsection Boundary
  set Displacement = 0: 0, d
  set Traction     = 1: 0, t
end
"""

INCLUSION = """
set Physics    = plane stress
set Parameters = c in [0.3, 0.7]; E in [1e9, 2e11] log; F in [1e4, 1e5]; d in [-1e-6, 0]
set Outputs    = pull = reaction(y, 0); shear = mean(stress_xy); work = compliance
subsection Material
  set Young modulus = if((x - c)^2 + (y - 0.5)^2 < 0.05, 3*E, E)
  set Poisson ratio = 0.3
end
subsection Boundary
  set Displacement = 0: 0, d; 2: free, 0
  set Traction     = 1: 0, if(y > c, F, 0)
end
"""

EVERY_OPERATION = """
set Parameters = a in [-1, 1]; b in [-1, 1]; k[2] in [1, 2]
set Outputs    = work = compliance; top = maximum(u)
subsection Material
  set Conductivity = if(x < 0.5, k[floor(a + 1) > 0], 2 + tanh(a)*cos(b))
end
subsection Loads
  set Source = 9 + atan2(a, b) + tan(a) - sin(b) + min(a, b)^2*max(a, b) + sqrt(abs(a)) + exp(-b) \\
               + log(k[0])/k[1] + (a <= b && b != 0) + (a == 1 || b > 0.5)
end
subsection Boundary
  set Value = 0
end
"""

ONLY_A_LIFTING = """
set Parameters = g in [1, 2]
set Outputs    = average = mean(u)
subsection Material
  set Conductivity = 1
end
subsection Boundary
  set Value = 0: g; 1: 0
end
"""


class Export(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def ersatz(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [str(PROGRAM), *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def build(self, problem: str, *settings: str) -> None:
        (self.folder / "a.prm").write_text(problem + SQUARE)
        built = self.ersatz("build", "a.prm", *(f"--set={setting}" for setting in settings))
        self.assertEqual(built.returncode, 0, built.stderr)

    def compare(self, *flags: str) -> None:
        exported = self.ersatz("export", "a.ersatz", "--onnx", "a.onnx", *flags)
        self.assertEqual(exported.returncode, 0, exported.stderr)
        onnx.checker.check_model(self.folder / "a.onnx", full_check=True)
        session = onnxruntime.InferenceSession(self.folder / "a.onnx")
        lines = {
            name: text.splitlines()
            for name, text in session.get_modelmeta().custom_metadata_map.items()
        }

        lower, upper = np.loadtxt(lines["ranges"], ndmin=2).T
        points = np.random.default_rng(1).uniform(lower, upper, (50, len(lower)))
        points = points.astype(np.float64 if "--double" in flags else np.float32)
        header = ",".join(lines["parameters"])
        np.savetxt(self.folder / "a.csv", points, "%.17g", ",", header=header, comments="")
        table = self.ersatz("eval", "a.ersatz", "a.csv", "--method", "network").stdout
        rows = csv.DictReader(table.splitlines())
        expected = np.array([[float(row[name]) for name in lines["outputs"]] for row in rows])

        outputs, coefficients = session.run(["outputs", "coefficients"], {"parameters": points})
        np.testing.assert_allclose(outputs, expected, rtol=1e-5)
        self.assertEqual(coefficients.shape, (50, session.get_outputs()[1].shape[1]))

    def test_stresses_and_displacements_in_si_units(self) -> None:
        self.build(BEAM)
        self.compare()
        self.compare("--double")

    def test_learned_outputs_and_their_zero_without_load(self) -> None:
        self.build(INCLUSION, "Network/Snapshots=100")
        self.assertEqual(self.ersatz("info", "a.ersatz").stdout.count("learned"), 3)
        self.compare("--double")
        session = onnxruntime.InferenceSession(self.folder / "a.onnx")
        unloaded = session.run(["outputs"], {"parameters": np.array([[0.5, 1e10, 0, 0]])})[0]
        np.testing.assert_array_equal(unloaded, 0)

    def test_learned_outputs_of_a_stored_model(self) -> None:
        stored = Path(__file__).parents[1] / "model/stored/version-1-network.ersatz"
        shutil.copy(stored, self.folder / "a.ersatz")
        self.compare()

    def test_every_operation_of_formulas(self) -> None:
        self.build(EVERY_OPERATION, "Network/Activation=relu")
        self.compare()

    def test_a_model_without_basis_vectors(self) -> None:
        self.build(ONLY_A_LIFTING)
        self.compare()

    def test_a_constructed_network_and_its_maps(self) -> None:
        self.build(BEAM, "Network/Train=false", "Parameters=E in [5e10, 2e11]; nu in [0.2, 0.3]",
                   "Constants=t = 1e5; d = 1e-6")  # fmt: skip
        made = self.ersatz("construct", "a.ersatz", "--epsilon", "0.1", "-o", "b.ersatz")
        self.assertEqual(made.returncode, 0, made.stderr)
        for ending in ("ersatz", "basis"):
            (self.folder / f"b.{ending}").replace(self.folder / f"a.{ending}")
        self.compare("--double")

        def run(name: str, point: list[float]) -> list[float]:
            self.ersatz("export", "a.ersatz", "--onnx", f"{name}.onnx", "--map", name)
            path = self.folder / f"{name}.onnx"
            moves = {"Transpose", "Gather", "Reshape", "Concat", "Cast"}
            operations = {node.op_type for node in onnx.load(path).graph.node}
            self.assertEqual(operations - moves, {"Mul", "ReduceSum", "Add", "Relu"})
            session = onnxruntime.InferenceSession(path)
            return list(session.run(None, {session.get_inputs()[0].name: np.array([point])})[0][0])

        nodal = np.reshape(run("nodes", [1e11, 0.25]), (-1, 2))
        corner = run("field", [1e11, 0.25, 1, 1])
        self.assertLess(np.abs(nodal - corner).max(axis=1).min(), 1e-2 * np.abs(corner).max())

    def test_a_model_without_a_network_is_refused(self) -> None:
        self.build(ONLY_A_LIFTING, "Network/Train=false")
        refused = self.ersatz("export", "a.ersatz", "--onnx", "a.onnx")
        self.assertEqual(refused.returncode, 2)
        self.assertIn("no network", refused.stderr)
        self.assertFalse((self.folder / "a.onnx").exists())


if __name__ == "__main__":
    unittest.main()
