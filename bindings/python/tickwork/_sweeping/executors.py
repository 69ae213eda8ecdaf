"""Runs on an executor. To the command it is one more MPI rank, and each of its tasks is one run.

A task does not run the model itself, since a crash would break a whole pool, and a thread cannot be given a time limit.
It passes the run to a follower: the command again, in a process of its own, which is kept for the next task.
"""

import os
import queue
import socket
import struct
import threading
from concurrent.futures import Executor, Future
from contextlib import suppress

from .._native import lib
from ..errors import FailedError
from .process import Command, Orders

# As in wire.h and ranks.h: a peer and a size, and then a message, which starts with its kind.
_ENVELOPE, _KIND = struct.Struct("=ii"), struct.Struct("=i")
_DID_RUN = 2
_IDLE_SECONDS = 2.0  # no executor tells its workers that a sweep is over

_IDLE: dict[Command, tuple[str, threading.Timer]] = {}  # with the sweep that each belongs to
os.register_at_fork(after_in_child=_IDLE.clear)


def _receive_bytes(channel: socket.socket, size: int) -> bytes:
    parts = []
    while size:
        parts.append(channel.recv(min(size, 1 << 20)))
        if not parts[-1]:
            raise ConnectionResetError
        size -= len(parts[-1])
    return b"".join(parts)


def _receive(channel: socket.socket) -> bytes:
    _, size = _ENVELOPE.unpack(_receive_bytes(channel, _ENVELOPE.size))
    return _receive_bytes(channel, size)


def _send(channel: socket.socket, peer: int, message: bytes) -> None:
    channel.sendall(_ENVELOPE.pack(peer, len(message)) + message, getattr(socket, "MSG_NOSIGNAL", 0))


def _take_idle(sweep: str) -> Command | None:
    """Whoever pops a follower has it."""
    for follower, (owner, _) in _IDLE.copy().items():
        if owner == sweep and (entry := _IDLE.pop(follower, None)):
            entry[1].cancel()
            return follower
    return None


def _retire(follower: Command) -> None:
    if _IDLE.pop(follower, None):
        follower.close()


def _ask(follower: Command, message: bytes, *, is_new: bool) -> bytes | None:
    """None, with the follower closed, if it has stopped."""
    answer = None
    try:
        with suppress(ConnectionError):
            if is_new:
                _receive(follower.channel)  # that it is ready
            _send(follower.channel, 0, message)
            heard = _receive(follower.channel)
            answer = heard if _KIND.unpack_from(heard) == (_DID_RUN,) else None
    finally:
        if answer is None:
            follower.close()
    return answer


def do_run(sweep: str, orders: Orders, message: bytes) -> bytes:
    """The task, on the executor's worker."""
    follower = _take_idle(sweep)
    answer = _ask(follower, message, is_new=False) if follower else None
    if follower is None or answer is None:
        follower = Command(orders, lib.TW_SWEEP_FOLLOWS)
        answer = _ask(follower, message, is_new=True)
    if answer is None:
        raise FailedError("a worker of the executor could not do a run; its standard error says why")
    timer = threading.Timer(_IDLE_SECONDS, _retire, [follower])
    timer.daemon = True
    _IDLE[follower] = sweep, timer
    timer.start()
    return answer


class Relay:
    """Between the leading command and the executor. A thread sends the answers, so neither end waits on the other."""

    def __init__(self, channel: socket.socket, executor: Executor, orders: Orders) -> None:
        self._channel, self._executor, self._orders = channel, executor, orders
        self._sweep = os.urandom(16).hex()
        self._waiting: set[Future[bytes]] = set()
        self._done: queue.SimpleQueue[Future[bytes] | None] = queue.SimpleQueue()
        self.error: BaseException | None = None  # the executor's
        self._sender = threading.Thread(target=self._send_answers, daemon=True)
        self._sender.start()

    def submit_next(self) -> bool:
        try:
            message = _receive(self._channel)
        except ConnectionError:
            return False
        future = self._executor.submit(do_run, self._sweep, self._orders, message)
        self._waiting.add(future)
        future.add_done_callback(self._done.put)
        return True

    def _send_answers(self) -> None:
        while (future := self._done.get()) is not None:
            self._waiting.discard(future)
            try:
                answer = future.result()
            except BaseException as error:  # noqa: BLE001 - the caller's thread raises it
                self.error = error
                with suppress(OSError):
                    self._channel.shutdown(socket.SHUT_WR)  # the command stops once it has noted what it was sent
                return
            with suppress(OSError):
                _send(self._channel, 1, answer)

    def close(self) -> None:
        self._done.put(None)
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
        self._sender.join()
        for future in self._waiting:
            future.cancel()
