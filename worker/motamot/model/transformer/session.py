"""Starts onnxruntime on one of a transformer's graphs."""

import ctypes
import functools
import platform
import weakref

import onnxruntime


def start_session(graph: bytes) -> onnxruntime.InferenceSession:
    _share_one_arena()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    # The graphs are written as they should run, and no release's fusions may change their sums.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.use_env_allocators", "1")
    # An arena gives nothing back, so the weights of a model that is swapped out stay out of it.
    options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    # It would keep this second copy of the weights, in case it were asked to change provider.
    session._model_bytes = None
    _return_freed_memory()
    weakref.finalize(session, _return_freed_memory)
    return session


def _return_freed_memory() -> None:
    """glibc would keep the holes that loading leaves, and a swapped-out model's weights."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@functools.cache
def _share_one_arena() -> None:
    """Or else each layer would keep working memory of its own."""
    memory = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))
