"""Starting a Python child, and the messages on its socket: pickles, each after its length."""

import os
import pickle
import socket
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")

OUT_OF_MEMORY = 71  # A child's exit status.
_LENGTH = struct.Struct("!I")
END_OF_BATCH = _LENGTH.pack(0)


class Unfinished(NamedTuple, Generic[T]):
    """What a call returns in place of its result, so that the rest of it runs together with others of its kind."""

    finish: Callable[[], T]
    size: int  # The bytes of markup whose tree it holds meanwhile.


def start_child(module: str, *, quiet: bool = False) -> tuple["subprocess.Popen[bytes]", socket.socket]:
    """The child gets its end with `parent_socket`. Nothing that users' code prints can get into it."""
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, str(theirs.fileno())],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # For users' own code.
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL if quiet else None,
            process_group=0,  # Ctrl-C is for the parent, which then closes the socket.
        )
    return process, ours


def parent_socket() -> socket.socket:
    connection = socket.socket(fileno=int(sys.argv[1]))
    connection.setblocking(True)  # A parent under gevent makes sockets that do not block.
    return connection


def pack(value: object) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(data)) + data


def take_messages(received: bytearray) -> Iterator[Any]:
    """Remove the whole messages from the start of what has arrived."""
    while len(received) >= _LENGTH.size:
        end = _LENGTH.size + _LENGTH.unpack_from(received)[0]
        if len(received) < end:
            return
        message = received[_LENGTH.size : end]
        del received[:end]
        yield pickle.loads(message)


def read_pickles(connection: socket.socket) -> Iterator[bytes]:
    """Blocks for each, until the socket closes. It reads no further, so the socket tells whether more are waiting."""
    with connection.makefile("rb", buffering=1) as stream:
        while len(head := stream.read(_LENGTH.size)) == _LENGTH.size:
            yield stream.read(*_LENGTH.unpack(head))
