"""The command in a new interpreter. It forks, takes signals and exits, none of which a notebook could stand."""

import codecs
import os
import pickle
import selectors
import signal
import socket
import subprocess
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from .words import in_python_terms

# Its orders come through a pipe, since a command line has no room for long lists.
_START = """import pickle, sys
sys.path[:], orders = pickle.load(sys.stdin.buffer)
from tickwork._command import sweep_for_python
sys.exit(sweep_for_python(*orders))"""
_PREFIX = "tickwork: "
# A sweep ends when its channel closes, so a fork of this process, such as a pool's worker, must not hold one open.
_CHANNELS: weakref.WeakSet[socket.socket] = weakref.WeakSet()


class Orders(NamedTuple):
    words: list[str]
    directory: str
    package: str | None  # of the model's module, for its relative imports


class Command:
    def __init__(self, orders: Orders, role: int, folder: str | None = None) -> None:
        """With a `folder` for its results, what it prints is kept for `listen`."""
        self.channel, theirs = socket.socketpair()
        _CHANNELS.update((self.channel, theirs))
        self.channel.setblocking(True)  # whatever the default timeout is
        theirs.setblocking(True)
        output = subprocess.PIPE if folder else None
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _START],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd=orders.directory,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # so that Ctrl-C comes only to the caller
            )
            assert self.process.stdin
            with suppress(BrokenPipeError), self.process.stdin as pipe:
                pickle.dump((sys.path, (orders.words, orders.package, role, theirs.fileno(), folder)), pipe)

    def listen(self, on_message: Callable[[], bool] | None) -> tuple[bytes, list[str]]:
        """Until it ends, passes on what its models print. Gives its standard output, and its own messages.

        `on_message` reads from the channel, and is false once that has closed.
        """
        out, err = self.process.stdout, self.process.stderr
        assert out
        assert err
        printed, messages, line = b"", list[str](), ""
        decode = codecs.getincrementaldecoder("utf-8")("backslashreplace").decode
        with selectors.DefaultSelector() as selector:
            for source in (out, err, self.channel) if on_message else (out, err):
                selector.register(source, selectors.EVENT_READ)
            # A process that a model has left behind may hold the pipes open.
            while selector.get_map() and ((ready := selector.select(0.1)) or self.process.poll() is None):
                for key, _ in ready:
                    if key.fileobj is self.channel:
                        if on_message and not on_message():
                            selector.unregister(key.fileobj)
                    elif not (block := os.read(key.fd, 1 << 16)):
                        selector.unregister(key.fileobj)
                    elif key.fileobj is out:
                        printed += block
                    else:
                        *lines, line = (line + decode(block)).split("\n")
                        messages += _pass_on(lines)
        messages += _pass_on([line] if line else [])
        self.process.wait()
        return printed, messages

    def close(self) -> None:
        """A kill loses nothing, and takes the workers along."""
        if self.process.poll() is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        for each in (self.channel, self.process.stdout, self.process.stderr):
            if each:
                each.close()


def _pass_on(lines: list[str]) -> list[str]:
    messages = []
    for line in lines:
        printed, is_own, message = line.partition(_PREFIX)
        if is_own:
            messages.append(in_python_terms(message))
        if (printed or not is_own) and sys.stderr:
            sys.stderr.write(printed + "\n")
    return messages


def _close_channels() -> None:
    for channel in list(_CHANNELS):
        channel.close()


os.register_at_fork(after_in_child=_close_channels)
