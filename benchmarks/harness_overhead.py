"""The harness's own time and memory per query, against a server that answers at once.

    python benchmarks/harness_overhead.py [--queries 1000] [--repair]

Every reply is a new wrong mask for CVRP, so each is parsed, sandboxed and judged in full.
"""

import argparse
import itertools
import json
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil

from masksynth.evolution.log import Event
from masksynth.masks.runs import run

WRONG_MASK = """Idea: Leave some room in every vehicle.
```python
import torch

def mask_illegal_nodes(visited, is_depot, demands, current_capacity):
    return ~visited & (is_depot | (demands * {factor} < current_capacity))
```"""


class InstantServer(BaseHTTPRequestHandler):
    factors = itertools.count(2, 0.001)

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        message = {"content": WRONG_MASK.format(factor=next(self.factors))}
        usage = {"prompt_tokens": 500, "completion_tokens": 60}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message}], "usage": usage}).encode())

    def log_message(self, *_: object) -> None:
        """Say nothing."""


def resources() -> tuple[float, float, float]:
    """Seconds on the clock, CPU seconds and megabytes, with the sandbox's server and workers."""
    processes = [psutil.Process(), *psutil.Process().children()]
    cpu = sum(sum(process.cpu_times()[:4]) for process in processes)
    return time.monotonic(), cpu, sum(process.memory_info().rss for process in processes) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=1000)
    parser.add_argument("--repair", action="store_true")
    options = parser.parse_args()
    if options.queries < 2:
        parser.error("--queries: the time between two is measured, so give at least 2")
    step = max(1, options.queries // 10)
    samples = []

    def sample(event: Event) -> None:
        if event.event == "candidate" and event.number % step == 0:
            samples.append(resources())
            print(f"query {event.number:5}: {samples[-1][2]:6.0f} MB", flush=True)

    server = HTTPServer(("127.0.0.1", 0), InstantServer)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    llm = f"openai:instant@http://127.0.0.1:{server.server_port}/v1"
    with tempfile.TemporaryDirectory() as folder:
        queries, repair = options.queries, options.repair
        run("cvrp", llm=llm, out=folder, on_event=sample, max_queries=queries, repair=repair)
    server.shutdown()
    server.server_close()
    clock, cpu, memory = (last - first for first, last in zip(samples[0], samples[-1], strict=True))
    queries = step * (len(samples) - 1)
    print(f"after the first {step} queries: {clock / queries:.3f} s a query, ", end="")
    print(f"{cpu / queries:.3f} s of CPU, memory {memory:+.0f} MB in all")


if __name__ == "__main__":
    main()
