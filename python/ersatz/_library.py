"""The declarations of ersatz.h, for ctypes."""

from ctypes import CDLL, POINTER, Structure, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any


class Options(Structure):
    _fields_ = [
        ("method", c_int),
        ("extrapolate", c_int),
        ("dual_correction", c_int),
        ("smooth", c_int),
        ("n_threads", c_int),
        ("tolerance", c_double),
    ]


class AnswerArrays(Structure):
    _fields_ = [
        (name, c_void_p) for name in ("outputs", "bounds", "error_bounds", "gradients", "methods")
    ]


# The result, then the arguments.
_SIGNATURES: dict[str, list[Any]] = {
    "version": [c_char_p],
    "last_error": [c_char_p],
    "load": [c_void_p, c_char_p],
    "free": [None, c_void_p],
    "n_parameters": [c_size_t, c_void_p],
    "n_outputs": [c_size_t, c_void_p],
    "parameter_name": [c_char_p, c_void_p, c_size_t],
    "output_name": [c_char_p, c_void_p, c_size_t],
    "parameter_range": [c_int, c_void_p, c_size_t, POINTER(c_double), POINTER(c_double)],
    "has_method": [c_int, c_void_p, c_int],
    "is_certified": [c_int, c_void_p],
    "output_is_certified": [c_int, c_void_p, c_size_t],
    "default_options": [Options],
    "answer": [c_int, c_void_p, POINTER(Options), c_size_t, c_void_p, POINTER(AnswerArrays)],
    "load_basis": [c_void_p, c_void_p, c_char_p],
    "free_basis": [None, c_void_p],
    "n_nodes": [c_size_t, c_void_p],
    "n_components": [c_size_t, c_void_p],
    "dimension": [c_size_t, c_void_p],
    "nodes": [c_int, c_void_p, c_void_p],
    "field": [c_int, c_void_p, POINTER(Options), c_size_t, c_void_p, c_void_p],
}

library = CDLL(str(Path(__file__).with_name("libersatz_online.so")))
for _name, (_result, *_arguments) in _SIGNATURES.items():
    _function = getattr(library, f"ersatz_{_name}")
    _function.restype = _result
    _function.argtypes = _arguments
