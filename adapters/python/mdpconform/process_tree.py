"""Finds and kills descendant processes through Linux's /proc. Other systems yield no processes.

As a program, `process_tree.py MARKER HOST_PID THREAD_ID...` is the watchdog of a solver that runs
in a thread of HOST_PID. It has no imports from the package.
"""

from __future__ import annotations

import contextlib
import glob
import os
import select
import signal
import sys
import time
from collections.abc import Iterable, Sequence

POLL_INTERVAL_SECONDS = 0.02

# The environment variable whose value identifies the processes that a solver in a thread starts.
MARKER_VARIABLE = "MDPCONFORM_RUN"
MARKER_SCAN_COUNT = 5
MARKER_SCAN_INTERVAL_SECONDS = 0.1

# Indices into the fields of /proc/PID/stat that follow the command name.
STATE_FIELD_INDEX = 0
START_TIME_FIELD_INDEX = 19


def list_thread_ids(pid: int) -> list[int]:
    try:
        return [int(name) for name in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def list_descendants(pid: int, thread_ids: Iterable[int] | None = None) -> list[int]:
    """Returns the subtrees that the threads thread_ids of pid started, parents first."""
    descendant_pids = []
    for thread_id in list_thread_ids(pid) if thread_ids is None else thread_ids:
        for child_pid in map(int, _read_proc_file(f"{pid}/task/{thread_id}/children").split()):
            descendant_pids += [child_pid, *list_descendants(child_pid)]
    return descendant_pids


def is_blocked(pids: Sequence[int]) -> bool:
    """Returns whether pids[0] is sleeping, and no thread of pids waits for a CPU or a disk."""
    directories = (f"{pid}/task/{thread_id}" for pid in pids for thread_id in list_thread_ids(pid))
    states = [_read_stat_field(directory, STATE_FIELD_INDEX) for directory in directories]
    return states[:1] == [b"S"] and not {b"R", b"D"} & set(states)


def kill_processes(pids: Iterable[int]) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, signal.SIGKILL)


def _read_stat_field(directory: str, field_index: int) -> bytes | None:
    fields = _read_proc_file(f"{directory}/stat").rpartition(b")")[2].split()
    return fields[field_index] if fields else None


def _read_proc_file(path: str) -> bytes:
    """Returns the contents of /proc/path, or b"" if the process has exited."""
    try:
        with open(f"/proc/{path}", "rb") as file:
            return file.read()
    except OSError:
        return b""


def _is_marked(pid: int, marker: str) -> bool:
    """Returns whether pid was started while the host's MARKER_VARIABLE had the value marker.

    After a fork without exec, /proc shows the host's initial environment. Such a process is
    identified by its descriptor for the stdin pipe of this watchdog.
    """
    if f"{MARKER_VARIABLE}={marker}".encode() in _read_proc_file(f"{pid}/environ").split(b"\0"):
        return True
    stdin_pipe = os.readlink("/proc/self/fd/0")
    for descriptor_path in glob.glob(f"/proc/{pid}/fd/*"):
        with contextlib.suppress(OSError):
            if os.readlink(descriptor_path) == stdin_pipe:
                return True
    return False


def _kill_marked_processes(marker: str) -> None:
    """Scans /proc repeatedly, since a process may fork, and shows no environment during exec."""
    for _ in range(MARKER_SCAN_COUNT):
        pids = {int(name) for name in os.listdir("/proc") if name.isdigit()} - {os.getpid()}
        kill_processes(pid for pid in pids if _is_marked(pid, marker))
        time.sleep(MARKER_SCAN_INTERVAL_SECONDS)


def _run_watchdog(marker: str, host_pid: int, excluded_thread_ids: set[int]) -> None:
    """Tracks the descendants of the threads of host_pid that are not in excluded_thread_ids.

    Kills the tracked processes when host_pid exits or writes to stdin. The exit of host_pid
    reparents its children, including any that started after the last poll, so it also kills the
    processes that have marker.
    """
    start_times: dict[int, bytes | None] = {}  # by PID, to detect PID reuse
    should_kill = False
    while not should_kill:
        readable_files, _, _ = select.select([sys.stdin], [], [], POLL_INTERVAL_SECONDS)
        should_kill = bool(readable_files) or os.getppid() != host_pid
        pids = list_descendants(host_pid, set(list_thread_ids(host_pid)) - excluded_thread_ids)
        for pid, start_time in start_times.items():
            if start_time and start_time == _read_stat_field(str(pid), START_TIME_FIELD_INDEX):
                pids += [pid, *list_descendants(pid)]
        start_times = {pid: _read_stat_field(str(pid), START_TIME_FIELD_INDEX) for pid in pids}
    # While host_pid exits, one of its tracked threads may become the parent of this process.
    kill_processes(start_times.keys() - {os.getpid()})
    if not readable_files or not sys.stdin.buffer.read(1):
        _kill_marked_processes(marker)


if __name__ == "__main__":
    _run_watchdog(sys.argv[1], int(sys.argv[2]), set(map(int, sys.argv[3:])))
