"""Evaluates ersatz models on NumPy arrays, through the C interface.

    model = ersatz.Model("sink.ersatz")
    answers = model.evaluate([[200, 4, 50], [390, 10, 150]])
    answers.outputs, answers.bounds

Points have their parameters along the last axis; results keep the axes before it.
"""

import math
import os
import weakref
from ctypes import addressof, c_char, c_double
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import AnswerArrays, Options, library

__all__ = ["Answers", "Basis", "Model"]
__version__: str = library.ersatz_version().decode()

_METHODS = ("reduced", "network")
_METHOD_NAMES = np.array(_METHODS)
_FAILED, _BAD_INPUT, _TOLERANCE_NOT_REACHED = 1, 2, 3


def _check(status: int) -> None:
    if status in (_FAILED, _BAD_INPUT):
        error = ValueError if status == _BAD_INPUT else RuntimeError
        raise error(library.ersatz_last_error().decode(errors="replace"))


def _method_number(method: str | None) -> int:
    if method is not None and method not in _METHODS:
        raise ValueError(f"The method is {method!r}. Pass one of {_METHODS}, or None.")
    return -1 if method is None else _METHODS.index(method)


def _address(array: NDArray[Any] | None) -> int | None:
    if array is None:
        return None
    # The first way is three times quicker, which counts for one point.
    is_plain = array.size > 0 and array.flags.writeable
    return addressof(c_char.from_buffer(array.data)) if is_plain else array.ctypes.data


@dataclass(frozen=True)
class Answers:
    """What Model.evaluate() found. What was not asked for is None."""

    outputs: NDArray[np.float64]
    bounds: NDArray[np.float64] | None
    """Of each output's absolute error; proved where Model.outputs_certified says so."""
    error_bounds: NDArray[np.float64] | None
    """Of the field's relative error in the energy norm; proved if Model.certified."""
    gradients: NDArray[np.float64] | None
    """d(output i)/d(parameter j) at [..., i, j]."""
    methods: NDArray[np.str_]
    reached_tolerance: bool


class Model:
    """A model file. Threads may share it, and run side by side. Bad input raises ValueError."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._handle = handle = library.ersatz_load(os.fsencode(path))
        if not handle:
            _check(_BAD_INPUT)
        weakref.finalize(self, library.ersatz_free, handle)

        parameters = range(library.ersatz_n_parameters(handle))
        outputs = range(library.ersatz_n_outputs(handle))
        self.parameters = tuple(
            library.ersatz_parameter_name(handle, i).decode() for i in parameters
        )
        self.ranges = np.array([self._range(i) for i in parameters]).reshape(-1, 2)
        self.outputs = tuple(library.ersatz_output_name(handle, i).decode() for i in outputs)
        self.methods = tuple(
            name for name in _METHODS if library.ersatz_has_method(handle, _method_number(name))
        )
        self.certified = bool(library.ersatz_is_certified(handle))
        self.outputs_certified = tuple(
            bool(library.ersatz_output_is_certified(handle, i)) for i in outputs
        )

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("A Model cannot be copied or pickled. Load its file in each process.")

    def evaluate(
        self,
        points: ArrayLike,
        method: str | None = None,
        *,
        bounds: bool = True,
        gradient: bool = False,
        tolerance: float = 0,
        extrapolate: bool = False,
        dual_correction: bool = True,
        smooth: bool = False,
        threads: int = 0,
    ) -> Answers:
        """Answers points. The options are those of `ersatz eval`."""
        array = self._as_points(points)
        shape = array.shape[:-1]
        outputs = np.empty((*shape, len(self.outputs)))
        output_bounds = np.empty_like(outputs) if bounds else None
        error_bounds = np.empty(shape) if bounds else None
        gradients = np.empty((*outputs.shape, len(self.parameters))) if gradient else None
        methods = np.empty(shape, dtype=np.intc)

        status = library.ersatz_answer(
            self._handle,
            Options(
                _method_number(method), extrapolate, dual_correction, smooth, threads, tolerance
            ),
            math.prod(shape),
            _address(array),
            AnswerArrays(
                *map(_address, (outputs, output_bounds, error_bounds, gradients, methods))
            ),
        )
        _check(status)
        names = _METHOD_NAMES[methods]
        reached_tolerance = status != _TOLERANCE_NOT_REACHED
        return Answers(outputs, output_bounds, error_bounds, gradients, names, reached_tolerance)

    def _range(self, index: int) -> tuple[float, float]:
        lower, upper = c_double(), c_double()
        _check(library.ersatz_parameter_range(self._handle, index, lower, upper))
        return lower.value, upper.value

    def _as_points(self, points: ArrayLike) -> NDArray[np.float64]:
        array = np.ascontiguousarray(points, dtype=np.float64)
        if array.shape[-1] != len(self.parameters):
            raise ValueError(
                f"The points have the shape {array.shape}. "
                f"Give them a last axis of {len(self.parameters)}, for {self.parameters}."
            )
        return array


class Basis:
    """The basis file of a model, which gives the field at every node."""

    def __init__(self, model: Model, path: str | os.PathLike[str]) -> None:
        self._model = model
        self._handle = handle = library.ersatz_load_basis(model._handle, os.fsencode(path))
        if not handle:
            _check(_BAD_INPUT)
        weakref.finalize(self, library.ersatz_free_basis, handle)

        self._field_shape = (library.ersatz_n_nodes(handle), library.ersatz_n_components(handle))
        self.nodes = np.empty((self._field_shape[0], library.ersatz_dimension(handle)))
        _check(library.ersatz_nodes(handle, _address(self.nodes)))

    def field(
        self, points: ArrayLike, method: str | None = None, *, extrapolate: bool = False
    ) -> NDArray[np.float64]:
        """The field at [..., node, component]."""
        array = self._model._as_points(points)
        shape = array.shape[:-1]
        fields = np.empty((*shape, *self._field_shape))
        options = library.ersatz_default_options()
        options.method = _method_number(method)
        options.extrapolate = extrapolate
        n_points = math.prod(shape)
        _check(
            library.ersatz_field(self._handle, options, n_points, _address(array), _address(fields))
        )
        return fields
