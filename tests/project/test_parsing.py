import gc
import time
from concurrent.futures import ThreadPoolExecutor

from masksynth._util.code import parse_module


def test_threads_may_parse_at_once():
    """A collection in mid-parse lets another thread in, which Python 3.11.7 does not survive."""

    def parse(depth):
        return parse(depth - 1) if depth else len(parse_module("x = [f(a + b)]\n" * 150).body)

    def let_others_run(phase, info):
        time.sleep(1e-4)

    thresholds = gc.get_threshold()
    gc.set_threshold(300, 10**6, 10**6)
    gc.callbacks.append(let_others_run)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(parse, range(12))) == [150] * 12
    finally:
        gc.callbacks.remove(let_others_run)
        gc.set_threshold(*thresholds)
