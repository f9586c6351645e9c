import socket
import threading
import time

import pytest
from mdpconform import thread_host


@pytest.mark.parametrize("has_replied", [True, False])
def test_abandonment_requires_pending_request(has_replied):
    """A thread may wait for a CPU after its last reply. Abandoning it would kill its pools."""
    request_event, exit_event, abandon_event = (threading.Event() for _ in range(3))

    def serve_requests(requests, reply_stream):
        for line in requests:
            if has_replied:
                reply_stream.write(line)
                reply_stream.flush()
            request_event.set()
            if has_replied:
                time.sleep(3 * thread_host.JOIN_TIMEOUT_SECONDS)
            else:
                exit_event.wait()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(listener.getsockname()) as relay_connection:
            with thread_host._serve_in_thread(serve_requests, listener.accept()[0], abandon_event):
                relay_connection.sendall(b"{}\n")
                request_event.wait()
    exit_event.set()
    assert abandon_event.is_set() != has_replied
