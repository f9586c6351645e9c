"""Times the peers of the benchmark: one JSON request or response per line."""

import json
import math
import multiprocessing
import sys
import time
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import flint
import numpy as np
import quantecon
import scipy
from quantecon.markov import DiscreteDP
from scipy.sparse import csr_matrix

# A peer with a discount returns values within EPSILON / 2 of V*.
EPSILON = 2e-6
MAX_ITERATION_COUNT = 10**7
MPI_ORDERS = [0, 1, 2, 3, 5, 10, 20, 40, 100, 300, 1000]

JsonObject = dict[str, Any]
Task = Callable[[], Any]


def time_task(task: Task) -> tuple[float, Any]:
    start_time = time.perf_counter()
    result = task()
    return time.perf_counter() - start_time, result


def time_in_subprocess(task: Task, timeout: float) -> float:
    """Returns the run time of task in seconds, or infinity if it exceeds timeout.

    Policy iteration can cycle on ties, and its sparse LU can fill in and exceed any timeout.
    """
    context = multiprocessing.get_context("fork")
    elapsed_seconds = context.Value("d", math.inf)

    def record_time() -> None:
        elapsed_seconds.value = time_task(task)[0]
        if elapsed_seconds.value < 0.3:  # a single timing of a short task has high variance
            elapsed_seconds.value = min(elapsed_seconds.value, time_task(task)[0])

    process = context.Process(target=record_time)
    process.start()
    process.join(timeout + 0.1)
    process.kill()
    process.join()
    return float(elapsed_seconds.value)


def load_model(path: str) -> Any:
    arrays = np.load(path)
    rewards, gamma, row_starts = arrays["rewards"], float(arrays["gamma"]), arrays["indptr"]
    state_count, action_count = rewards.shape
    if row_starts[-1] == state_count * action_count * state_count:
        return DiscreteDP(
            rewards, arrays["data"].reshape(state_count, action_count, state_count), gamma
        )
    transition_matrix = csr_matrix(
        (arrays["data"], arrays["indices"], row_starts), shape=(rewards.size, state_count)
    )
    row_indices = np.flatnonzero(np.diff(row_starts))
    return DiscreteDP(
        rewards.ravel()[row_indices],
        transition_matrix[row_indices],
        gamma,
        row_indices // action_count,
        row_indices % action_count,
    )


def select_fastest_method(request: JsonObject) -> tuple[Task, JsonObject]:
    """Finds a method that terminates, then searches MPI_ORDERS for the fastest order k."""
    ddp = load_model(request["model_path"])

    def create_mpi_task(k: int) -> Task:
        return lambda: ddp.solve("mpi", epsilon=EPSILON, max_iter=MAX_ITERATION_COUNT, k=k).v

    tasks = {f"mpi, k = {k}": create_mpi_task(k) for k in MPI_ORDERS}
    mpi_methods = list(tasks)
    tasks["pi"] = lambda: ddp.solve("pi", max_iter=MAX_ITERATION_COUNT).v
    ddp.solve("mpi", max_iter=1)  # triggers JIT compilation
    seconds_by_method = {"pi": math.inf}
    timeout = 1.0
    while math.isinf(min(seconds_by_method.values())):
        for method in ("mpi, k = 20", "pi", "mpi, k = 300"):
            seconds_by_method[method] = time_in_subprocess(
                tasks[method], min(timeout, 1.5 * min(seconds_by_method.values()))
            )
        timeout *= 4
    start_index = mpi_methods.index(
        min(("mpi, k = 20", "mpi, k = 300"), key=lambda method: seconds_by_method[method])
    )
    for candidate_methods in (mpi_methods[start_index + 1 :], mpi_methods[:start_index][::-1]):
        for method in candidate_methods:
            min_seconds = min(seconds_by_method.values())
            seconds_by_method[method] = time_in_subprocess(tasks[method], 1.5 * min_seconds)
            if seconds_by_method[method] > 1.15 * min_seconds:
                break
    method = min(seconds_by_method, key=lambda method: seconds_by_method[method])
    task = tasks[method]
    values = task()
    return task, {"method": method, "sample_values": values[request["sample_states"]].tolist()}


def build_exact_system(request: JsonObject) -> tuple[Task, JsonObject]:
    """Builds (I - gamma P) v = r in rational arithmetic. The returned task only solves it."""
    with open(request["model_path"], encoding="utf-8") as file:
        model = json.load(file, parse_float=Fraction)
    state_count = model["states"]
    system_matrix = [[Fraction(s == t) for t in range(state_count)] for s in range(state_count)]
    for s, (row,) in enumerate(model["transitions"]):
        row_sum = sum(p for _, p in row)
        for t, p in row:
            system_matrix[s][t] -= model["gamma"] * p / row_sum

    def to_flint_matrix(rows: list[list[Fraction]]) -> Any:
        return flint.fmpq_mat([[flint.fmpq(x.numerator, x.denominator) for x in r] for r in rows])

    coefficients, rewards = to_flint_matrix(system_matrix), to_flint_matrix(model["rewards"])

    def solve_system() -> Any:
        return coefficients.solve(rewards)

    return solve_system, {"method": "fmpq_mat.solve", "exact_value": str(solve_system()[0, 0])}


def load_rows_by_action(arrays: Any) -> tuple[Any, Any]:
    """Returns the transition matrix, and the rewards with the shape (actions, states).

    NumPy is much faster at a reduction over the first axis. An unavailable action has the reward
    -inf, and a terminated outcome has the probability 0.
    """
    state_count, action_count = arrays["rewards"].shape
    row_starts, probabilities = arrays["indptr"], arrays["data"]
    if "terminated" in arrays:
        probabilities = np.where(arrays["terminated"], 0, probabilities)
    transitions = csr_matrix(
        (probabilities, arrays["indices"], row_starts),
        shape=(state_count * action_count, state_count),
    )
    row_order = np.arange(state_count * action_count).reshape(state_count, action_count).T.ravel()
    rewards = np.where(np.diff(row_starts) > 0, arrays["rewards"].ravel(), -np.inf)
    return transitions[row_order], rewards[row_order].reshape(action_count, state_count)


def describe_iteration(task: Task, request: JsonObject) -> tuple[Task, JsonObject]:
    """Runs task, which returns its values and its sweep count."""
    values, sweep_count = task()
    sample_values = values[request["sample_states"]].tolist()
    return task, {"method": f"{sweep_count} sweeps", "sample_values": sample_values}


def build_relative_iteration(request: JsonObject) -> tuple[Task, JsonObject]:
    """Builds damped relative value iteration for the gain."""
    transitions, rewards = load_rows_by_action(np.load(request["model_path"]))
    state_count = rewards.shape[1]

    def iterate_bias() -> tuple[Any, int]:
        bias, previous_residual = np.zeros(state_count), np.full(state_count, np.inf)
        sweep_count = 0
        while True:
            sweep_count += 1
            residual = (rewards + (transitions @ bias).reshape(rewards.shape)).max(axis=0) - bias
            if np.ptp(residual) <= 2 * EPSILON:  # its midpoint is then within EPSILON
                return residual, sweep_count
            # The span of a multichain model does not vanish, so also stop at a steady residual.
            if sweep_count % 10 == 0:
                if np.abs(residual - previous_residual).max() <= EPSILON / 20:
                    return residual, sweep_count
                previous_residual = residual
            bias += residual / 2
            bias -= bias[0]

    return describe_iteration(iterate_bias, request)


def build_soft_iteration(request: JsonObject) -> tuple[Task, JsonObject]:
    """Builds soft value iteration that stops on the span of the residual, and extrapolates.

    The discount is folded into the matrix and the temperature into the rewards before the timing.
    """
    arrays, temperature = np.load(request["model_path"]), request["temperature"]
    transitions, rewards = load_rows_by_action(arrays)
    gamma, has_termination = float(arrays["gamma"]), np.any(arrays.get("terminated", False))
    transitions, rewards = gamma * transitions, rewards / temperature
    if request["regularizer"] == "kl_uniform":
        rewards -= np.log(np.isfinite(rewards).sum(axis=0))
    horizon = gamma / (1 - gamma)

    def iterate_values() -> tuple[Any, int]:
        values, sweep_count = np.zeros(rewards.shape[1]), 0
        while True:
            sweep_count += 1
            q = (transitions @ values).reshape(rewards.shape)
            q += rewards
            max_q = q.max(axis=0)
            q -= max_q
            np.maximum(q, -100, out=q)  # exp is several times slower where it underflows
            backup = max_q + np.log(np.exp(q, out=q).sum(axis=0))
            residual, values = backup - values, backup
            min_residual, max_residual = residual.min(), residual.max()
            if has_termination:  # the residual of the terminal state is 0
                min_residual, max_residual = min(min_residual, 0), max(max_residual, 0)
            if temperature * horizon * (max_residual - min_residual) <= EPSILON:
                return temperature * (
                    values + horizon * (min_residual + max_residual) / 2
                ), sweep_count

    return describe_iteration(iterate_values, request)


TASK_BUILDERS = {
    "discounted": select_fastest_method,
    "exact": build_exact_system,
    "average": build_relative_iteration,
    "soft": build_soft_iteration,
}


def main() -> None:
    task: Task = list
    for line in sys.stdin:
        request = json.loads(line)
        if request["op"] == "time":
            response: JsonObject = {"seconds": time_task(task)[0]}
        elif request["op"] == "versions":
            modules = (quantecon, flint, scipy, np)
            response = {"versions": ", ".join(f"{m.__name__} {m.__version__}" for m in modules)}
        else:
            task, response = TASK_BUILDERS[request["op"]](request)
        print(json.dumps(response), flush=True)


main()
