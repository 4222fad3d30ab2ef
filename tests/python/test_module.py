"""The Python module against the closed form of the wall. ERSATZ_PROGRAM names `ersatz`."""

import os
import subprocess
import tempfile
import unittest
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

import ersatz

PROBLEM = Path(__file__).parents[1] / "support" / "wall.prm"


class Wall(unittest.TestCase):
    path: Path
    model: ersatz.Model

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.path = Path(folder.name) / "wall.ersatz"
        subprocess.run([os.environ["ERSATZ_PROGRAM"], "build", PROBLEM, "-o", cls.path], check=True)
        cls.model = ersatz.Model(cls.path)

    def test_describes_the_model(self) -> None:
        self.assertEqual(self.model.parameters, ("k[0]", "k[1]", "q"))
        self.assertEqual(self.model.ranges.tolist(), [[0.5, 4], [0.5, 4], [1, 2]])
        self.assertEqual(self.model.outputs, ("interface", "face"))
        self.assertEqual(self.model.methods, ("reduced", "network"))
        self.assertTrue(self.model.certified)

    def test_bounds_cover_errors_for_points_of_any_shape_and_order(self) -> None:
        k0, k1, q = coordinates = np.random.default_rng(1).uniform(1, 2, (3, 5, 40))
        for method in self.model.methods:
            answers = self.model.evaluate(np.moveaxis(coordinates, 0, -1), method)
            assert answers.bounds is not None
            errors = abs(answers.outputs[..., 1] - q / 2 * (1 / k0 + 1 / k1))
            self.assertTrue((errors <= answers.bounds[..., 1] + 1e-13).all())
            self.assertEqual(set(answers.methods.flat), {method})

    def test_gradient_matches_the_closed_form(self) -> None:
        answers = self.model.evaluate([1, 2, 2], gradient=True, bounds=False)
        assert answers.gradients is not None
        assert_allclose(answers.gradients, [[-1, 0, 0.5], [-1, -0.25, 0.75]], atol=1e-9)
        self.assertIsNone(answers.bounds)

    def test_field_matches_the_closed_form(self) -> None:
        basis = ersatz.Basis(self.model, self.path.with_suffix(".basis"))
        exact = np.interp(basis.nodes[:, 0], [0, 0.5, 1], [0, 1, 1.5])
        assert_allclose(basis.field([1, 2, 2])[:, 0], exact, atol=1e-9)

    def test_says_whether_the_tolerance_was_reached(self) -> None:
        self.assertTrue(self.model.evaluate([1, 2, 2], tolerance=1e-3).reached_tolerance)
        self.assertFalse(self.model.evaluate([1, 2, 2], tolerance=1e-30).reached_tolerance)

    def test_refuses_bad_input(self) -> None:
        self.assertRaisesRegex(ValueError, "last axis of 3", self.model.evaluate, [1, 2])
        self.assertRaisesRegex(ValueError, r"k\[1\]", self.model.evaluate, [1, np.nan, 2])
        self.assertRaisesRegex(ValueError, "No such file", ersatz.Model, "absent.ersatz")

    @unittest.skipUnless(find_spec("safetensors"), "needs the package safetensors")
    def test_files_open_as_safetensors(self) -> None:
        from safetensors.numpy import load_file

        for path in self.path, self.path.with_suffix(".basis"):
            self.assertEqual(load_file(path)["__checksum__"].tobytes(), path.read_bytes()[-8:])


if __name__ == "__main__":
    unittest.main()
