"""Compiles a package's kernels with Numba, and prints the object file that `native.py` loads."""

# Numba's low-level interface has few annotations, and those leave out these options.
# mypy: disable-error-code="no-untyped-call, call-overload, call-arg, var-annotated, arg-type"

import ctypes
import importlib
import pkgutil
import sys
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.cpython import slicing
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from motamot.text import native

# With no runtime and no exceptions, the code needs nothing of Numba's to run.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
# Where NumPy's C interface keeps an array's data and shape, counted in pointers.
_DATA = object.__basicsize__ // ctypes.sizeof(ctypes.c_void_p)
_SHAPE = _DATA + 2


def compile_package(package: str) -> bytes:
    for found in pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}."):
        importlib.import_module(found.name)
    # No kernel counts from an array's end, and allowing for it at each index costs much.
    slicing.fix_index = lambda _builder, index, _size: index
    jit = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
    jitted = {id(function): jit(function) for function in native.KERNELS}
    for function in (*native.KERNELS, *native.ENTRIES):
        names = function.__globals__
        names.update({name: jitted[id(old)] for name, old in names.items() if id(old) in jitted})

    machine, module = native.target_machine(), llvm.parse_assembly("")
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for function in native.ENTRIES:
        if native.package_of(function) == package:
            module.link_in(_entry_module(function, jit(function)))
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    manager = passes.getModulePassManager()
    # Once it is plain that no kernel fails, these remove the code that would report a failure.
    manager.add_ipsccp_pass()
    manager.add_simplify_cfg_pass()
    manager.add_strip_dead_prototype_pass()
    manager.run(module, passes)
    needed = [f.name for f in module.functions if f.is_declaration]
    if strays := [name for name in needed if not name.startswith(("llvm.", "PyTuple", "PyLong"))]:
        raise TypeError(f"a kernel may allocate or raise, since it calls {', '.join(strays)}")
    return bytes(machine.emit_object(module))


def _entry_module(function: Callable[..., int], jitted: Any) -> Any:
    """A C function that takes the Python tuple of the entry's arguments."""
    *hints, _ = get_type_hints(function, include_extras=True).values()
    arguments = types.Tuple([_numba_type(hint) for hint in hints])

    def type_unbox(_context: Any, _address: Any) -> Any:
        return arguments(types.voidptr), lambda c, b, _, given: _unbox(c, b, arguments, given[0])

    unbox = intrinsic(type_unbox)
    call = numba.cfunc(types.intp(types.voidptr), **_OPTIONS)(lambda at: jitted(*unbox(at)))
    module = llvm.parse_assembly(call.inspect_llvm())
    for value in (*module.functions, *module.global_variables):
        if value.name == call.native_name:
            value.name = f"motamot_{function.__name__}"
        elif not value.is_declaration:
            value.linkage = "internal"
            # One pass over the whole takes half the time of inlining in each kernel apart.
            if value.is_function and b"noinline" not in b" ".join(value.attributes):
                value.add_function_attribute("alwaysinline")
    return module


def _numba_type(hint: Any) -> Any:
    if hint is int:
        return types.intp
    if hasattr(hint, "_fields"):
        fields = get_type_hints(hint, include_extras=True).values()
        return types.BaseTuple.from_types([_numba_type(field) for field in fields], hint)
    while (
        get_origin(hint) is not Annotated and len(get_args(hint)) and get_origin(hint) != np.dtype
    ):
        hint = get_args(hint)[-1]
    element = get_args(hint)[-1] if get_args(hint) else hint
    return numba.from_dtype(np.dtype(element))[::1]


def _unbox(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    pointer, size = cgutils.voidptr_t, cgutils.intp_t

    def python(name: str, returns: Any, *given: Any) -> Any:
        signature = ir.FunctionType(returns, [each.type for each in given])
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), given)

    def pointer_at(place: int, to: Any) -> Any:
        pointers = builder.bitcast(value, to.as_pointer().as_pointer())
        return builder.load(builder.gep(pointers, [size(place)]))

    if kind == types.intp:
        return python("PyLong_AsSsize_t", size, value)
    if isinstance(kind, types.BaseTuple):
        items = [
            _unbox(context, builder, item, python("PyTuple_GetItem", pointer, value, size(place)))
            for place, item in enumerate(kind)
        ]
        return context.make_tuple(builder, kind, items)
    array, element = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    step = size(context.get_abi_sizeof(element))
    length = builder.load(pointer_at(_SHAPE, size))
    populate_array(array, pointer_at(_DATA, element), [length], [step], step, meminfo=None)
    return array._getvalue()


if __name__ == "__main__":
    sys.stdout.buffer.write(compile_package(sys.argv[1]))
