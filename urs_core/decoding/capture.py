"""Repeating a decoding step as a CUDA graph, which spares the launch of each small kernel."""

from collections.abc import Callable
from functools import cache

import torch


class _Recorder:
    """One stream and memory pool per device, so that capturing anew for each batch is cheap."""

    def __init__(self, device: torch.device):
        self._stream = torch.cuda.Stream(device)
        self._pool = torch.cuda.graph_pool_handle()
        self._latest: torch.cuda.CUDAGraph | None = None  # a pool lives only while a graph uses it

    def record(self, step: Callable[[], None], generator: torch.Generator) -> torch.cuda.CUDAGraph:
        self._stream.wait_stream(torch.cuda.current_stream())
        graph = torch.cuda.CUDAGraph()
        graph.register_generator_state(generator)
        with torch.cuda.stream(self._stream):
            step()  # fills lazy constants and library workspaces, which a capture may not
            graph.capture_begin(self._pool, capture_error_mode="thread_local")
            try:
                step()
            finally:
                graph.capture_end()
        torch.cuda.current_stream().wait_stream(self._stream)
        self._latest = graph
        return graph


_recorder = cache(_Recorder)


def run_once_and_capture(
    step: Callable[[], None], generator: torch.Generator, device: torch.device
) -> Callable[[], None]:
    """Run `step`, which works in place on tensors of fixed shape, and return a fast repeat."""
    return _recorder(device).record(step, generator).replay
