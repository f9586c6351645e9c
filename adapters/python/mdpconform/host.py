"""Code shared by fork_host and thread_host.

A host serves a function of this process to conform, through relay.py. Each connection corresponds
to one start of the solver.
"""

from __future__ import annotations

import contextlib
import secrets
import selectors
import socket
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from .process_tree import MARKER_VARIABLE, POLL_INTERVAL_SECONDS

ServeFunction = Callable[[Iterable[str], TextIO], None]  # takes the requests and the reply stream

ISOLATED_PYTHON_COMMAND = [sys.executable, "-I", "-S"]
RELAY_PATH = Path(__file__).with_name("relay.py")


@dataclass(frozen=True)
class Host:
    mode: str  # "fork" or "thread"
    token: str
    address: str | int  # a Unix socket address, or a TCP port
    pid: int  # the root of the process tree that runs the solver
    is_stalled: Callable[[], bool] | None = None  # polled every POLL_INTERVAL_SECONDS

    def build_relay_command(self) -> list[str]:
        address = str(self.address).replace("\0", "@")
        return [*ISOLATED_PYTHON_COMMAND, str(RELAY_PATH), self.mode, address]

    def build_environment(self) -> dict[str, str]:
        """Returns environment variables that identify this host to the relay and conform."""
        return {
            "MDPCONFORM_HOST_TOKEN": self.token,
            "MDPCONFORM_HOST_PID": str(self.pid),
            MARKER_VARIABLE: "",  # conform must outlive the host, to remove its temporary files
        }


def select_readable_sockets(sockets: list[socket.socket]) -> list[socket.socket]:
    """Returns the readable elements of sockets. Waits for at most POLL_INTERVAL_SECONDS."""
    with selectors.DefaultSelector() as selector:
        for connection in sockets:
            selector.register(connection, selectors.EVENT_READ, connection)
        return [key.data for key, _ in selector.select(POLL_INTERVAL_SECONDS)]


def wake_listener(family: int, address: str | tuple[str, int]) -> None:
    """Makes accept_relays on address call should_stop without waiting for its poll interval."""
    with socket.socket(family) as connection, contextlib.suppress(OSError):
        connection.connect(address)


def accept_relays(
    listener: socket.socket, token: str, should_stop: Callable[[], bool]
) -> Iterator[socket.socket]:
    """Yields the connections that send token, which authenticates a relay.

    There is no timeout, since a relay may wait an unbounded time for a CPU.
    """
    pending_connections: list[socket.socket] = []
    while not should_stop():
        for connection in select_readable_sockets([listener, *pending_connections]):
            if connection is listener:
                pending_connections.append(listener.accept()[0])
                continue
            pending_connections.remove(connection)
            received_token = b""
            with contextlib.suppress(OSError):
                received_token = connection.recv(len(token))
            if secrets.compare_digest(received_token, token.encode()):
                yield connection
            else:
                connection.close()
    for connection in pending_connections:
        connection.close()
