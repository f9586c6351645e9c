"""Runs the solver in a thread of this process."""

from __future__ import annotations

import contextlib
import io
import os
import secrets
import socket
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator

from . import process_tree
from .host import ISOLATED_PYTHON_COMMAND, Host, ServeFunction, accept_relays, wake_listener
from .stacks import format_solver_stack

# The timeout for a pending request to finish after its connection is shut down.
JOIN_TIMEOUT_SECONDS = 0.1


@contextlib.contextmanager
def start_host(serve_requests: ServeFunction) -> Iterator[Host]:
    """Yields a host that calls serve_requests in a new thread for each connection."""
    token = secrets.token_hex(16)
    stop_event, abandon_event = threading.Event(), threading.Event()

    def accept_connections() -> None:
        with contextlib.ExitStack() as active_connection:
            for connection in accept_relays(listener, token, stop_event.is_set):
                active_connection.close()
                active_connection.enter_context(
                    _serve_in_thread(serve_requests, connection, abandon_event)
                )

    with socket.create_server(("127.0.0.1", 0)) as listener, _start_watchdog(abandon_event):
        acceptor_thread = threading.Thread(target=accept_connections, daemon=True)
        acceptor_thread.start()
        try:
            yield Host("thread", token, listener.getsockname()[1], os.getpid())
        finally:
            stop_event.set()
            wake_listener(socket.AF_INET, listener.getsockname())
            acceptor_thread.join()


@contextlib.contextmanager
def _start_watchdog(abandon_event: threading.Event) -> Iterator[None]:
    """Kills the solver's child processes when this process terminates.

    On exit from the context they are killed only if abandon_event is set, since they may belong
    to a pool that the solver reuses.
    """
    if sys.platform != "linux":
        yield
        return
    marker = secrets.token_hex(16)
    arguments = map(str, [os.getpid(), *process_tree.list_thread_ids(os.getpid())])
    command = [*ISOLATED_PYTHON_COMMAND, process_tree.__file__, marker, *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as watchdog:
        os.environ[process_tree.MARKER_VARIABLE] = marker
        try:
            yield
        finally:
            # Deleting the variable could raise KeyError in a thread that is copying os.environ.
            os.environ[process_tree.MARKER_VARIABLE] = ""
            if abandon_event.is_set():
                watchdog.communicate(b"\n")
            watchdog.kill()


class _ReplyStream(io.TextIOWrapper):
    """Tracks whether a request that read_requests has yielded awaits its reply."""

    is_request_pending = False

    def read_requests(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            self.is_request_pending = True
            yield line

    def write(self, text: str) -> int:
        self.is_request_pending = False
        return super().write(text)


@contextlib.contextmanager
def _serve_in_thread(
    serve_requests: ServeFunction, connection: socket.socket, abandon_event: threading.Event
) -> Iterator[None]:
    """Serves connection in a thread. On exit, sets abandon_event if a request does not finish."""
    import ctypes  # imported lazily: some Python builds lack it, and serving does not need it

    def shut_down_connection() -> None:
        # close() would send no EOF while a forked child of the solver holds the socket.
        with contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

    def serve_connection() -> None:
        try:
            with contextlib.suppress(SystemExit, OSError), replies:
                with connection.makefile("r", encoding="utf-8") as requests:
                    serve_requests(replies.read_requests(requests), replies)
        finally:
            finish_event.set()
            shut_down_connection()

    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    replies = _ReplyStream(connection.makefile("wb"), encoding="utf-8")
    finish_event = threading.Event()
    thread = threading.Thread(target=serve_connection, daemon=True)
    thread.start()
    with connection:
        yield
        with contextlib.suppress(OSError):  # conform reads any line that is not a reply as log
            connection.sendall(format_solver_stack(thread.ident or 0).encode(errors="replace"))
        shut_down_connection()
        # Without a pending request, the thread only waits for a CPU.
        while not finish_event.wait(JOIN_TIMEOUT_SECONDS) and not replies.is_request_pending:
            pass
        if not finish_event.is_set():
            abandon_event.set()
            # This interrupts Python code, but not compiled code or a blocking call.
            thread_id, exception_type = (
                ctypes.c_ulong(thread.ident or 0),
                ctypes.py_object(SystemExit),
            )
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread_id, exception_type)
