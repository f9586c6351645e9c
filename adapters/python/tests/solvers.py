"""Correct solvers for each op, written as users write them, and faults to inject into them."""

import numpy as np

TOLERANCE = 1e-9


def compute_table_q(P, values, gamma):
    return [
        [sum(p * (r + gamma * values[t] * (not done)) for p, t, r, done in P[s][a]) for a in P[s]]
        for s in P
    ]


def solve_table(P, gamma):
    values = [0.0] * len(P)
    while True:
        previous_values, values = values, back_up_table(P, values, gamma)
        if max(abs(v - w) for v, w in zip(values, previous_values)) < TOLERANCE:
            return values, improve_table(P, values, gamma)


def evaluate_table(P, policy, gamma):
    return evaluate_dense(*convert_table(P), policy, gamma)


def improve_table(P, values, gamma):
    return [row.index(max(row)) for row in compute_table_q(P, values, gamma)]


def back_up_table(P, values, gamma):
    return [max(row) for row in compute_table_q(P, values, gamma)]


def compute_table_occupancy(P, policy, start, gamma):
    return compute_dense_occupancy(*convert_table(P), policy, start, gamma).tolist()


def solve_table_lp(P, start, gamma):
    return solve_dense_lp(*convert_table(P), start, gamma)


def induct_table(P, horizon, gamma):
    values = [0.0] * len(P)
    for _ in range(horizon):
        values = back_up_table(P, values, gamma)
    return values


def convert_table(table):
    """Returns the arrays P and R. A row of P sums to the probability of not terminating.

    An unavailable action has the reward -inf.
    """
    shape = len(table), 1 + max(max(actions) for actions in table.values())
    P, R = np.zeros((*shape, len(table))), np.full(shape, -np.inf)
    for s, actions in table.items():
        for a, outcomes in actions.items():
            R[s, a] = sum(p * r for p, _, r, _ in outcomes)
            for p, t, _, done in outcomes:
                P[s, a, t] += p * (not done)
    return P, R


def solve_dense(P, R, gamma):
    values = np.zeros(len(R))
    while True:
        previous_values, values = values, back_up_dense(P, R, values, gamma)
        if abs(values - previous_values).max() < TOLERANCE:
            return values, improve_dense(P, R, values, gamma)


def evaluate_dense(P, R, policy, gamma):
    chain = np.einsum("sa,sat->st", policy, P)
    return np.linalg.solve(np.eye(len(R)) - gamma * chain, (policy * R).sum(1))


def improve_dense(P, R, values, gamma):
    return (R + gamma * P @ values).argmax(1)


def back_up_dense(P, R, values, gamma):
    return (R + gamma * P @ values).max(1)


def compute_dense_occupancy(P, R, policy, start, gamma):
    chain = np.einsum("sa,sat->st", policy, P)
    return np.linalg.solve(np.eye(len(R)) - gamma * chain.T, (1 - gamma) * start)[:, None] * policy


def solve_dense_lp(P, R, start, gamma):
    """Policy iteration is the simplex method with block pivots."""
    actions, states = R.argmax(1), np.arange(len(R))
    while True:
        policy = np.eye(R.shape[1])[actions]
        values = evaluate_dense(P, R, policy, gamma)
        q = R + gamma * P @ values
        is_improvable = q.max(1) > q[states, actions] + 1e-14 * abs(q).max()
        if not is_improvable.any():
            return compute_dense_occupancy(P, R, policy, start, gamma), values
        actions = np.where(is_improvable, q.argmax(1), actions)


def induct_dense(P, R, horizon, gamma):
    values, policies = np.zeros(len(R)), []
    for _ in range(horizon):
        policies.insert(0, improve_dense(P, R, values, gamma))
        values = back_up_dense(P, R, values, gamma)
    return values, policies


def count_dense_visits(P, R, policy, start, horizon, gamma):
    occupancy = np.zeros(R.shape)
    for step_policy in np.broadcast_to(policy, (horizon, *R.shape)):
        mass = start[:, None] * step_policy
        occupancy += mass
        start = gamma * np.einsum("sa,sat->t", mass, P)
    return occupancy


def count_table_visits(P, policy, start, horizon, gamma):
    """Returns the sums by state."""
    return count_dense_visits(*convert_table(P), policy, start, horizon, gamma).sum(1).tolist()


RESIDUAL_CLAIMS = {"values": "residual", "epsilon": 1e-6}

# For each op: the claims, the solver for tables, and the solver for dense arrays.
SOLVERS_BY_OP = {
    "solve": ({**RESIDUAL_CLAIMS, "policy": "residual"}, solve_table, solve_dense),
    "evaluate": ({"values": "exact"}, evaluate_table, evaluate_dense),
    "greedy": ({}, improve_table, improve_dense),
    "backup": ({}, back_up_table, back_up_dense),
    "occupancy": ({"values": "exact"}, compute_table_occupancy, compute_dense_occupancy),
    "lp": (RESIDUAL_CLAIMS, solve_table_lp, solve_dense_lp),
    "finite_horizon": ({}, induct_table, induct_dense),
    "finite_horizon_occupancy": ({}, count_table_visits, count_dense_visits),
}


def square_discount(solve):
    return lambda *arguments: solve(*arguments[:-1], arguments[-1] ** 2)


def scale_occupancy(solve):
    """Returns solve without the factor 1 − γ."""
    return lambda *arguments: np.array(solve(*arguments)) / (1 - arguments[-1])


def drop_occupancy(solve):
    return lambda *arguments: (None, solve(*arguments)[1])
