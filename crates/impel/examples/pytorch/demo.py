#!/usr/bin/env python3
"""Sorts PyTorch tensors in place through the library built from main.rs, on the CPU and on a GPU if there is one."""

import ctypes
import sys
from ctypes import c_bool, c_char_p, c_int, c_void_p, py_object, pythonapi

import torch

UNUSED, USED = b"dltensor_versioned", b"used_dltensor_versioned"


def declared(function, result, *parameters):
    function.restype, function.argtypes = result, parameters
    return function


capsule_new = declared(pythonapi.PyCapsule_New, py_object, c_void_p, c_char_p, c_void_p)
capsule_pointer = declared(pythonapi.PyCapsule_GetPointer, c_void_p, py_object, c_char_p)
capsule_rename = declared(pythonapi.PyCapsule_SetName, c_int, py_object, c_char_p)

library = ctypes.CDLL(sys.argv[1])
sort = declared(library.sort, c_bool, c_void_p, c_int, c_void_p)
unique = declared(library.unique, c_void_p, c_void_p, c_int, c_void_p)


def handed_over(tensor):
    """The library's arguments for a tensor. It works on the current stream, so no other has to be ordered."""
    capsule = tensor.__dlpack__(max_version=(1, 0), **({"stream": -1} if tensor.is_cuda else {}))
    pointer = capsule_pointer(capsule, UNUSED)
    capsule_rename(capsule, USED)
    if not tensor.is_cuda:
        return pointer, -1, None
    return pointer, tensor.device.index, torch.cuda.current_stream(tensor.device).cuda_stream


def demonstrate(device, where):
    tensor = torch.randn(10_000_000, device=device)
    expected, address = tensor.sort().values, tensor.data_ptr()
    assert sort(*handed_over(tensor))
    assert tensor.data_ptr() == address and torch.equal(tensor, expected)

    rounded = tensor.mul(10).round()
    distinct = torch.from_dlpack(capsule_new(unique(*handed_over(rounded)), UNUSED, None))
    assert distinct.device == tensor.device and torch.equal(distinct, rounded.unique())
    print(f"{where}: sorted a tensor of {len(tensor)} in place, and received one of {len(distinct)} distinct values")


demonstrate("cpu", "cpu")
if torch.cuda.is_available():
    demonstrate("cuda", "cuda, default stream")
    held = torch.cuda.memory_allocated()
    with torch.cuda.stream(torch.cuda.Stream()):
        demonstrate("cuda", "cuda, side stream")
    assert torch.cuda.memory_allocated() == held, "a deleter was not called"
