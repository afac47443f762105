"""Compiles and runs kernels like a user's, which include <manymat/device.cuh>. Arrays change in place."""

import ctypes
import functools
import os
import re
import zlib
from pathlib import Path

import numpy as np

import manymat as mm

MANUAL = (Path(__file__).parents[3] / "docs" / "device.md").read_text()

# The emulator's kernels take one parameter. It runs a block at a time, so a static can be its shared memory.
ENTRY = """
#define __shared__ static
#include "user.cuh"
struct Argument {
  alignas(8) char bytes[8];
  template <class T> operator T() const { return *reinterpret_cast<const T*>(bytes); }
};
struct Arguments { Argument at[%d]; };
extern "C" __global__ void entry(Arguments arguments) { %s(%s); }
"""


def manual_code(language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL))


def _strings(texts):
    return (ctypes.c_char_p * len(texts))(*(text.encode() for text in texts))


def compile_with(nvrtc, source, options=(), headers=None):
    """The image and the log. Raises with the log if there is no image."""
    program, headers = ctypes.c_void_p(), headers or {}
    texts, names = _strings(headers.values()), _strings(headers)
    assert not nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"", len(names), texts, names)

    def fetch(what):
        size = ctypes.c_size_t()
        assert not getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        assert not getattr(nvrtc, f"nvrtcGet{what}")(program, buffer)
        return buffer

    try:
        failed = nvrtc.nvrtcCompileProgram(program, len(options), _strings(options))
        log = fetch("ProgramLog").value.decode()
        if failed:
            raise RuntimeError(log)
        return fetch("CUBIN"), log
    finally:
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))


@functools.cache
def _headers():
    include = Path(mm.get_include())
    return {
        str(path.relative_to(include)): path.read_text() for path in sorted(include.glob("manymat/**/*.*"))
    }


@functools.cache
def _emulated(source, name, count):
    emulator = ctypes.CDLL(os.environ["MANYMAT_LIBCUDA"])
    stub = ENTRY % (count, name, ", ".join(f"arguments.at[{i}]" for i in range(count)))
    image, _ = compile_with(emulator, stub, headers={**_headers(), "user.cuh": source})
    library, kernel = ctypes.c_void_p(), ctypes.c_void_p()
    assert not emulator.cuLibraryLoadData(ctypes.byref(library), image, None, None, 0, None, None, 0)
    assert not emulator.cuLibraryGetKernel(ctypes.byref(kernel), library, b"entry")
    return emulator, kernel


def _launch_on_emulator(source, name, blocks, threads, arguments):
    emulator, kernel = _emulated(source, name, len(arguments))
    words = (np.uintp(x.ctypes.data) if isinstance(x, np.ndarray) else x for x in arguments)
    parameters = (ctypes.c_char_p * 1)(b"".join(word.tobytes().ljust(8, b"\0") for word in words))
    context, reason = ctypes.c_void_p(), ctypes.c_char_p()
    assert not emulator.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    assert not emulator.cuCtxPushCurrent_v2(context)
    result = emulator.cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, None, parameters, None)
    emulator.cuGetErrorString(result, ctypes.byref(reason))
    assert result == 0, reason.value.decode()
    assert not emulator.cuCtxPopCurrent_v2(ctypes.byref(context))


def _launch_by_cupy(backend, source, name, blocks, threads, arguments):
    # CuPy's cache is blind to the headers.
    digest = zlib.crc32("".join(_headers().values()).encode())
    names = {"source": f"{source}\n// {digest}\n", "name": name}
    exec(manual_code("python"), names)
    moved = [backend.array(x) if isinstance(x, np.ndarray) else x for x in arguments]
    names["kernel"]((blocks,), (threads,), tuple(moved))
    for host, device in zip(arguments, moved, strict=True):
        if isinstance(host, np.ndarray):
            host[...] = backend.fetch(device)


def launch(backend, source, name, total, threads, *arguments):
    """Runs `total` threads or a few more. The arguments are packed NumPy arrays and NumPy scalars."""
    assert all(x.flags.c_contiguous for x in arguments)
    run = _launch_on_emulator if backend.name == "emulator" else functools.partial(_launch_by_cupy, backend)
    run(source, name, -(-total // threads), threads, arguments)
