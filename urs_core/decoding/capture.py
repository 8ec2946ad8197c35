"""Repeating a decoding step as a CUDA graph, which spares the launch of each small kernel."""

from collections.abc import Callable
from functools import cache

import torch


class _GraphRecorder:
    """One stream and memory pool per device, so that capturing anew for each batch is cheap."""

    def __init__(self, device: torch.device):
        self._stream = torch.cuda.Stream(device)
        self._pool = torch.cuda.graph_pool_handle()
        self._latest: torch.cuda.CUDAGraph | None = None  # a pool lives only while a graph uses it

    def record(self, step: Callable[[], None]) -> torch.cuda.CUDAGraph | None:
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            step()  # fills lazy constants and library workspaces, which a capture may not
            try:
                self._latest = self._captured(step)
            except RuntimeError:
                # The step has just run, so capturing is at fault. It ran no kernel.
                self._latest, self._pool = None, torch.cuda.graph_pool_handle()
        torch.cuda.current_stream().wait_stream(self._stream)
        return self._latest

    def _captured(self, step: Callable[[], None]) -> torch.cuda.CUDAGraph:
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin(self._pool, capture_error_mode="thread_local")
        try:
            step()
        finally:
            graph.capture_end()
        return graph


_recorder = cache(_GraphRecorder)


def run_once_and_capture(
    step: Callable[[], None], device: torch.device
) -> Callable[[], None] | None:
    """Run `step`, and return a fast repeat of it, or None if CUDA cannot capture it.

    It must work in place on tensors of fixed shape, and draw no random numbers.
    """
    graph = _recorder(device).record(step)
    return None if graph is None else graph.replay
