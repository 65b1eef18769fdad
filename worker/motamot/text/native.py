"""Runs plain Python functions as machine code, which Numba makes once and a file keeps.

Numba's own cache needs Numba imported, which costs each process 0.6 s and 130 MB, and a folder
that it can write to. So `compiler.py` runs in a process of its own, and only LLVM is loaded here.
The code uses no special instructions, so an image built on one CPU runs on any of its family.
"""

import contextlib
import ctypes
import functools
import hashlib
import logging
import os
import platform
import subprocess
import sys
import threading
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

from motamot.errors import MotamotError

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])
Arguments = TypeVarTuple("Arguments")

KERNELS: list[Callable[..., Any]] = []
ENTRIES: list[Callable[..., int]] = []
_PYTHON_CALLS = ("PyTuple_GetItem", "PyLong_AsSsize_t")
_DIGEST_SIZE = hashlib.sha256().digest_size
_loading = threading.Lock()


def kernel(function: Function) -> Function:
    """Marks a function that compiled code calls. It may not allocate or raise.

    Each index must be within its array and not negative. Nothing checks that once it is compiled,
    so the tests run each kernel as Python too.
    """
    KERNELS.append(function)
    return function


def entry(function: Callable[[*Arguments], int]) -> Callable[[*Arguments], int]:
    """Makes a kernel that Python can call.

    Arguments are ints, flat contiguous arrays, and named tuples of those, exactly as annotated.
    """
    ENTRIES.append(function)
    return lambda *arguments: _machine_code(function)(arguments)


def package_of(function: Callable[..., Any]) -> str:
    return function.__module__.rpartition(".")[0]


def target_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(opt=3, jit=True)


def load(package: str) -> Any:
    """The engine that holds a package's entries, compiled now if no file has them."""
    with _loading:
        return _engine(package)


@functools.cache
def _machine_code(function: Callable[..., int]) -> Callable[[tuple[Any, ...]], int]:
    address = load(package_of(function)).get_function_address(f"motamot_{function.__name__}")
    return ctypes.PYFUNCTYPE(ctypes.c_ssize_t, ctypes.py_object)(address)


@functools.cache
def _engine(package: str) -> Any:
    import llvmlite.binding as llvm

    for name in _PYTHON_CALLS:
        llvm.add_symbol(name, ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(_object_code(package)))
    engine.finalize_object()
    # Threads may still be in the code while the interpreter shuts down, so it is never freed.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(engine))
    return engine


def _object_code(package: str) -> bytes:
    paths = _cache_paths(package)
    for path in paths:
        with contextlib.suppress(OSError):
            content = path.read_bytes()
            if hashlib.sha256(content[_DIGEST_SIZE:]).digest() == content[:_DIGEST_SIZE]:
                return content[_DIGEST_SIZE:]
    code = _compile(package)
    if not any(_keep(hashlib.sha256(code).digest() + code, path) for path in paths):
        log.warning(
            "cannot write to %s, so every start compiles %s again. Run `python -m "
            "motamot.precompile` as the user who installed motamot, or set XDG_CACHE_HOME.",
            " or ".join(str(path.parent) for path in paths),
            package,
        )
    return code


def _cache_paths(package: str) -> list[Path]:
    """Beside the source, then in the user's cache. The name changes with all that the code does."""
    import llvmlite

    folder = Path(sys.modules[package].__path__[0])
    sources = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    build = [sys.platform, platform.machine(), object.__basicsize__, llvmlite.__version__]
    digest = hashlib.sha256(b"".join([repr(build).encode(), *map(Path.read_bytes, sources)]))
    name = f"{package}-{digest.hexdigest()[:16]}.bin"
    paths = [folder / "__pycache__" / name]
    with contextlib.suppress(RuntimeError):  # a user with no home
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        paths.append(cache / "motamot" / name)
    return paths


def _keep(content: bytes, path: Path) -> bool:
    partial = path.with_suffix(f".{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError:
        with contextlib.suppress(OSError):
            partial.unlink()
        return False
    return True


def _compile(package: str) -> bytes:
    log.warning("compiling %s for its first use, which takes some seconds", package)
    # A user's settings for Numba are meant for their own code.
    settings = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    settings |= {"NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    command = [sys.executable, "-P", "-m", "motamot.text.compiler", package]
    done = subprocess.run(command, env=settings, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip() or f"exit status {done.returncode}"
        raise MotamotError(f"Numba could not compile {package}: {cause}")
    return done.stdout
