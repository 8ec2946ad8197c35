"""The fork server: imports torch once, then forks a worker for each candidate.

Standard input is a socket to the parent, and each message on it carries two more: the worker's
channel and its lifeline. When a lifeline closes, that worker is killed and its exit status is sent
back. When the parent goes, however it goes, everything is killed.
"""

import contextlib
import gc
import os
import selectors
import signal
import socket
from typing import NoReturn

from masksynth.sandbox import worker


def main() -> NoReturn:
    worker.warm_up()
    gc.freeze()  # a collection in a worker would otherwise copy every page it inherited
    control = socket.socket(fileno=0)
    selector = selectors.PollSelector()
    selector.register(control, selectors.EVENT_READ)
    pids: dict[int, int] = {}  # by lifeline
    try:
        while True:
            for key, _ in selector.select():
                if key.fd in pids:
                    selector.unregister(key.fd)
                    _stop(pids.pop(key.fd), key.fd)
                    continue
                _, descriptors, _, _ = socket.recv_fds(control, 1, 2)
                if not descriptors:
                    raise SystemExit
                channel, lifeline = descriptors
                pids[lifeline] = _fork(channel, others=[lifeline, *pids])
                selector.register(lifeline, selectors.EVENT_READ)
    finally:
        for lifeline, pid in pids.items():
            _stop(pid, lifeline)


def _fork(channel: int, others: list[int]) -> int:
    if pid := os.fork():
        os.close(channel)
        return pid
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for standard in (0, 1, 2):
            os.dup2(nowhere, standard)
        for descriptor in (nowhere, *others):
            os.close(descriptor)
        worker.serve(socket.socket(fileno=channel))
    finally:
        os._exit(1)  # never unwind into the server's loop


def _stop(pid: int, lifeline: int) -> None:
    os.kill(pid, signal.SIGKILL)  # not reaped yet, so the id cannot have been reused
    _, status = os.waitpid(pid, 0)
    with contextlib.suppress(ConnectionError):
        os.write(lifeline, b"%d" % os.waitstatus_to_exitcode(status))
    os.close(lifeline)


if __name__ == "__main__":
    main()
