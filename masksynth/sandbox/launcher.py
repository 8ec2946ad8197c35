"""The parent's handle on the fork server. Imports no torch, so that it can start first."""

import atexit
import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading

from masksynth.errors import InputError

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_LOADER_VARIABLES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")
_STOP_SECONDS = 30


class Worker:
    """One forked process. It lives as long as its lifeline is open, so it cannot be orphaned."""

    def __init__(self, channel: socket.socket, lifeline: socket.socket) -> None:
        self.channel = channel
        self._lifeline = lifeline
        self._lock = threading.Lock()
        self._status: int | None = None

    def stop(self) -> int | None:
        """End it, from any thread. Returns its exit code or minus its signal, where known."""
        with self._lock:
            # Each fails only if the other side has gone already, or this ran before.
            with contextlib.suppress(OSError):
                self._lifeline.settimeout(_STOP_SECONDS)
                self._lifeline.shutdown(socket.SHUT_WR)
                if reply := self._lifeline.recv(16):
                    self._status = int(reply)
            with contextlib.suppress(OSError):
                self.channel.shutdown(socket.SHUT_RDWR)
            self.abandon()
        return self._status

    def abandon(self) -> None:
        """End it without waiting."""
        self._lifeline.close()
        self.channel.close()


class _ForkServer:
    """A process that has imported torch and holds nothing of the parent's: no key, no answer."""

    def __init__(self) -> None:
        self.control, theirs = socket.socketpair()
        environment = {name: os.environ[name] for name in _LOADER_VARIABLES if name in os.environ}
        environment |= _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)}
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "masksynth.sandbox.server"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=environment,
                start_new_session=True,  # Ctrl-C is for the parent to handle
            )

    def fork(self) -> Worker:
        channel, their_channel = socket.socketpair()
        lifeline, their_lifeline = socket.socketpair()
        with their_channel, their_lifeline:
            descriptors = [their_channel.fileno(), their_lifeline.fileno()]
            socket.send_fds(self.control, [b"w"], descriptors)
        return Worker(channel, lifeline)

    def stop(self) -> None:
        self.control.close()
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


_lock = threading.Lock()
_server: _ForkServer | None = None


def preload() -> None:
    """Start the fork server and return at once. Call it early: it takes seconds to import torch."""
    _running_server()


def start_worker() -> Worker:
    return _running_server().fork()


def _running_server() -> _ForkServer:
    global _server
    if not hasattr(os, "fork"):
        raise InputError("the sandbox needs Linux or macOS; on Windows, run masksynth under WSL")
    with _lock:
        if _server is not None and _server.process.poll() is not None:
            _forget_server()
        if _server is None:
            _server = _ForkServer()
        return _server


def _forget_server() -> None:
    global _server
    if _server is not None:
        _server.control.close()
    _server = None


@atexit.register
def _stop_server() -> None:
    if _server is not None:
        _server.stop()


if hasattr(os, "fork"):
    # A forked copy of the control socket would keep the server alive after the parent's death.
    os.register_at_fork(after_in_child=_forget_server)
