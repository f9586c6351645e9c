import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import mdpconform
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")

# At gamma = 0 the optimal value is the maximum expected reward.
SCRIPT_HEADER = """
import concurrent.futures, json, logging, multiprocessing, multiprocessing.pool
import os, subprocess, sys, time
import mdpconform

CLAIMS = {"values": "exact", "policy": "none", "accepts": {"gamma_max": 0}}

def compute_state_value(rows):
    return max(sum(p * r for p, _, r, _ in row) for row in rows.values())

def run_suite(solve_table, **options):
    mdpconform.assert_conforms(solve_table, only="generated/dense", cases=30, **CLAIMS, **options)
"""


def write_script(directory, script_body):
    path = directory / "script.py"
    path.write_text(SCRIPT_HEADER + script_body)
    return str(path)


@pytest.fixture(params=["current", "latest"])
def python_path(request, monkeypatch):
    if request.param == "current":
        return sys.executable
    if "MDPCONFORM_LATEST_PYTHON" not in os.environ and "CI" not in os.environ:
        pytest.skip("MDPCONFORM_LATEST_PYTHON is not set")
    monkeypatch.setenv("PYTHONPATH", str(Path(mdpconform.__file__).parent.parent))
    monkeypatch.setenv("MDPCONFORM_PROGRAM", mdpconform.program.find_program())
    return os.environ["MDPCONFORM_LATEST_PYTHON"]


@pytest.mark.parametrize(
    ("pool_expression", "should_warm_up"),
    [
        ("concurrent.futures.ThreadPoolExecutor(1)", True),
        ("concurrent.futures.ProcessPoolExecutor(1)", True),
        ("concurrent.futures.ProcessPoolExecutor(1)", False),
        ("multiprocessing.Pool(1)", True),
    ],
)
def test_pool_created_before_run(python_path, pool_expression, should_warm_up, tmp_path):
    script_body = f"""
if __name__ == "__main__":
    with {pool_expression} as pool:
        if {should_warm_up}:
            list(pool.map(abs, range(9)))
        for _ in range(2):
            run_suite(lambda P, gamma: (list(pool.map(compute_state_value, P.values())), None))
"""
    subprocess.run([python_path, write_script(tmp_path, script_body)], check=True)


def test_pool_created_in_solver(python_path, tmp_path):
    script_body = """
def solve_table(P, gamma):
    with multiprocessing.Pool(1) as pool:
        return pool.map(compute_state_value, P.values()), None

if __name__ == "__main__":
    solve_table({}, 0)  # starts the fork server on Python 3.14
    run_suite(solve_table, fork=True)
"""
    subprocess.run([python_path, write_script(tmp_path, script_body)], check=True)


def test_crash_with_unrelated_pool(tmp_path):
    script_body = """
with concurrent.futures.ThreadPoolExecutor(1) as pool:
    pool.submit(abs, 1).result()
    options = {"only": "degenerate/no-discount", "cases": 0}
    print(mdpconform.run(lambda P, gamma: os._exit(7), **options, **CLAIMS))
"""
    command = [sys.executable, write_script(tmp_path, script_body)]
    assert b"exit status 7" in subprocess.check_output(command)


@pytest.mark.parametrize("is_hosted", [True, False])
def test_log_separation(is_hosted, tmp_path):
    script_body = f"""
def solve_table(P, gamma):
    lines = "".join(json.dumps({{"id": i, "values": [99]}}) + "\\n" for i in range(50))
    print(lines)
    print(lines, file=sys.stderr)
    os.write(1, lines.encode() + b'{{"')
    return [compute_state_value(rows) for rows in P.values()], None

run_suite(solve_table) if {is_hosted} else mdpconform.serve_table(solve_table, **CLAIMS)
"""
    command = [sys.executable, write_script(tmp_path, script_body)]
    if not is_hosted:
        flags = ["--only=generated/dense", "--cases=30", f"--out={tmp_path}"]
        command = [mdpconform.program.find_program(), "run", *flags, "--", *command]
    subprocess.run(command, check=True)


def test_script_stack_at_timeout(tmp_path):
    script_body = "mdpconform.serve_table(lambda P, gamma: time.sleep(100), **CLAIMS)"
    flags = ["--timeout=100ms", "--only=degenerate/no-discount", f"--out={tmp_path}"]
    solver_command = [sys.executable, write_script(tmp_path, script_body)]
    command = [mdpconform.program.find_program(), "run", *flags, "--", *solver_command]
    assert b"the solver was at script.py:" in subprocess.run(command, capture_output=True).stdout


def list_marked_pids(marker):
    pids = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if f"TEST_MARKER={marker}\0".encode() in path.read_bytes():
                pids.append(int(path.parent.name))
    return pids


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_exited_process_is_not_blocked():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        wait_until(lambda: mdpconform.process_tree.is_blocked([process.pid]))
        process.kill()
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        assert not mdpconform.process_tree.is_blocked([process.pid])


@pytest.mark.parametrize("fork", [True, False])
@pytest.mark.parametrize("signal_number", [None, signal.SIGTERM, signal.SIGKILL])
def test_process_cleanup(fork, signal_number, tmp_path):
    script_body = f"""
def solve_table(P, gamma):
    command = [sys.executable, "-c", "import time; time.sleep(100)"]
    subprocess.Popen(command, start_new_session=True)
    time.sleep(0.1)
    open("started", "w").close()
    time.sleep(100)

try:
    run_suite(solve_table, fork={fork}, timeout={100 if signal_number else 0.2})
except AssertionError as error:
    sys.exit(0 if "timeout" in str(error) else 1)
sys.exit(1)
"""
    command = [sys.executable, write_script(tmp_path, script_body)]
    environment = {**os.environ, "TEST_MARKER": str(tmp_path)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as host_process:
        start_marker_path = tmp_path / "started"
        wait_until(lambda: start_marker_path.exists() or host_process.poll() is not None)
        assert start_marker_path.exists()
        if signal_number:
            assert len(list_marked_pids(tmp_path)) > 1
            host_process.send_signal(signal_number)
        assert host_process.wait() == -(signal_number or 0)
    wait_until(lambda: not list_marked_pids(tmp_path))


@pytest.mark.parametrize("fork", [True, False])
@pytest.mark.parametrize(
    "start_statement",
    [
        'os.execv(sys.executable, ["python", "-c", "import time; time.sleep(100)"])',
        "time.sleep(100)",
    ],
)
def test_orphan_cleanup(fork, start_statement, tmp_path):
    # The intermediate process exits at once, so no poll of the process tree finds its child.
    script_body = f"""
host_pid = os.getpid()

def solve_table(P, gamma):
    if os.fork() == 0:
        if os.fork() == 0:
            os.setsid()
            {start_statement}
        os._exit(0)
    os.wait()
    time.sleep(0.2)
    os.kill(host_pid, 9)
    time.sleep(100)

run_suite(solve_table, fork={fork})
"""
    command = [sys.executable, write_script(tmp_path, script_body)]
    environment = {**os.environ, "TEST_MARKER": str(tmp_path)}
    assert subprocess.run(command, cwd=tmp_path, env=environment).returncode == -signal.SIGKILL
    wait_until(lambda: not list_marked_pids(tmp_path))
