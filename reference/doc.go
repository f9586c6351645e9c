// Package reference implements the operators and solvers of finite Markov decision processes in
// float64. The implementations follow the textbooks and are not optimised; for speed and a
// certified error bound, call oracle.Solve.
//
// Norms are sup norms. Each solver states its error bound in exact arithmetic; rounding adds at
// most the rounding error bound derived in docs/judging.md. Every solver returns the context's
// error when the context is cancelled.
//
// P excludes the probability of termination, so its rows can sum to less than 1. A Q matrix holds
// −Inf for an unavailable action.
//
// For a model with a temperature, the backups and the policy evaluations are the soft ones. The solvers
// that return one action per state refuse such a model; the functions with the prefix Soft solve it.
//
// Citations are to Puterman, Markov Decision Processes (1994), and to Sutton and Barto,
// Reinforcement Learning (second edition, 2018).
package reference
