package solvers

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mdpconform/mdpconform/internal/base/xslices"
	"github.com/mdpconform/mdpconform/internal/transform"
	"github.com/mdpconform/mdpconform/mdp"
)

// ListFaultySoft returns the solvers of the soft Bellman equations that violate their contract.
func ListFaultySoft() []TestSolver {
	return slices.Concat(listSoftMaximumFaults(), listTemperatureFaults(), listSoftRangeFaults(), listEntropyFaults(), listSoftModelFaults(), listUndeclaredSoftSolvers())
}

func newSoftFault(name, cause string, editMethod func(*softMethod)) TestSolver {
	return newSoftSolver(name, epsilonClaims, editMethod).withCause(cause)
}

func (s TestSolver) withClaims(claims mdp.Claims) TestSolver {
	s.Contract.Claims = claims
	return s
}

func computeHardMaximum(q []float64, _ float64) float64 { return slices.Max(q) }

func computeOneHotPolicy(q []float64, _ float64) []float64 {
	return transform.SetOneHotAtMax(slices.Clone(q))
}

func listSoftMaximumFaults() []TestSolver {
	useHardMaximum := func(m *softMethod) { m.computeMaximum = computeHardMaximum }
	useOneHotPolicy := func(m *softMethod) { m.computePolicy = computeOneHotPolicy }
	useBoltzmannMean := func(m *softMethod) {
		m.computeMaximum = func(q []float64, temperature float64) float64 { return computeMean(computeSoftmax(q, temperature), q) }
	}
	useKL := func(m *softMethod) {
		m.getRegularization = func(m *mdp.Model) mdp.Regularization {
			return mdp.Regularization{Temperature: m.Temperature(), Regularizer: mdp.RegularizerKLUniform}
		}
	}
	return []TestSolver{
		newSoftFault("hard solver", "hard-maximum", func(m *softMethod) { m.computeMaximum, m.computePolicy = computeHardMaximum, computeOneHotPolicy }),
		newSoftFault("hard values, soft policy", "hard-maximum", useHardMaximum),
		newSoftFault("hard values, soft policy only", "hard-maximum", useHardMaximum).withClaims(policyClaims),
		newSoftFault("hard backward induction", "hard-maximum", useHardMaximum).withOps(mdp.OpFiniteHorizon),
		newSoftFault("Boltzmann mean", "boltzmann-mean", useBoltzmannMean),
		newSoftFault("Boltzmann backup", "boltzmann-mean", useBoltzmannMean).withOps(mdp.OpBackup),
		newSoftFault("argmax policy", "deterministic-policy", useOneHotPolicy),
		newSoftFault("argmax improvement", "deterministic-policy", useOneHotPolicy).withOps(mdp.OpGreedy),
		newSoftFault("argmax policies", "deterministic-policy", useOneHotPolicy).withOps(mdp.OpFiniteHorizon),
		newSoftFault("log-mean-exp for entropy", "regularizer", useKL),
		newSoftFault("KL evaluation for entropy", "regularizer", useKL).withOps(mdp.OpEvaluate),
		newSoftFault("log-sum-exp for KL", "regularizer", func(m *softMethod) { m.countActions = func([]float64) int { return 1 } }).withRegularizer(mdp.RegularizerKLUniform),
		newSoftFault("soft minimum", "minimum", func(m *softMethod) {
			m.computeMaximum = func(q []float64, temperature float64) float64 {
				return -computeLogSumExp(xslices.Map(slices.DeleteFunc(slices.Clone(q), isNegativeInfinity), func(x float64) float64 { return -x }), temperature)
			}
		}),
		newSoftFault("top 8 actions", "", func(m *softMethod) {
			m.computeMaximum = func(q []float64, temperature float64) float64 {
				return computeLogSumExp(slices.Sorted(slices.Values(q))[max(0, len(q)-8):], temperature)
			}
		}),
		newSoftFault("drops actions 10τ below the best", "", func(m *softMethod) {
			m.computeMaximum = func(q []float64, temperature float64) float64 {
				threshold := slices.Max(q) - 10*temperature
				return computeLogSumExp(slices.DeleteFunc(slices.Clone(q), func(x float64) bool { return x < threshold }), temperature)
			}
		}),
	}
}

func isNegativeInfinity(x float64) bool { return math.IsInf(x, -1) }

func listTemperatureFaults() []TestSolver {
	mapTemperature := func(mapValue func(float64) float64) func(*softMethod) {
		return func(m *softMethod) {
			m.getRegularization = func(m *mdp.Model) mdp.Regularization {
				return mdp.Regularization{Temperature: mapValue(m.Temperature()), Regularizer: m.Regularizer()}
			}
		}
	}
	useUnitPolicyTemperature := func(m *softMethod) {
		m.computePolicy = func(q []float64, _ float64) []float64 { return computeSoftmax(q, 1) }
	}
	return []TestSolver{
		newSoftFault("τ ignored", "temperature", mapTemperature(func(float64) float64 { return 1 })),
		newSoftFault("τ ignored in evaluation", "temperature", mapTemperature(func(float64) float64 { return 1 })).withOps(mdp.OpEvaluate),
		newSoftFault("τ hard-coded", "temperature", mapTemperature(func(float64) float64 { return 0.35 })),
		newSoftFault("1/τ", "temperature", mapTemperature(func(x float64) float64 { return 1 / x })),
		newSoftFault("1/τ, policy only", "temperature", mapTemperature(func(x float64) float64 { return 1 / x })).withClaims(policyClaims),
		newSoftFault("τ at least 0.05", "", mapTemperature(func(x float64) float64 { return max(x, 0.05) })),
		newSoftFault("τ only inside exp", "temperature", func(m *softMethod) {
			m.computeMaximum = func(q []float64, temperature float64) float64 { return computeLogSumExp(q, temperature) / temperature }
		}),
		newSoftFault("τ only outside ln", "temperature", func(m *softMethod) {
			m.computeMaximum = func(q []float64, temperature float64) float64 { return temperature * computeLogSumExp(q, 1) }
		}),
		newSoftFault("policy at τ = 1", "temperature", useUnitPolicyTemperature),
		newSoftFault("improvement at τ = 1", "temperature", useUnitPolicyTemperature).withOps(mdp.OpGreedy),
		newSoftFault("policy exp(Q − V)", "temperature", func(m *softMethod) {
			m.computePolicy = func(q []float64, temperature float64) []float64 {
				return computeExponentials(q, computeLogSumExp(q, temperature), 1)
			}
		}),
	}
}

func listSoftRangeFaults() []TestSolver {
	newShiftedSum := func(getShift func(q []float64) float64) func(*softMethod) {
		return func(m *softMethod) {
			m.computeMaximum = func(q []float64, temperature float64) float64 {
				return getShift(q) + temperature*math.Log(floats.Sum(computeExponentials(q, getShift(q), temperature)))
			}
		}
	}
	useUnshiftedSum := newShiftedSum(func([]float64) float64 { return 0 })
	raiseOverflowError := func(ctx context.Context, q *mdp.Query) *mdp.Answer {
		answer := newSoftMethod(useUnshiftedSum).computeAnswer(ctx, q)
		if slices.Contains(answer.Values, math.Inf(1)) || floats.HasNaN(answer.Values) {
			return &mdp.Answer{Status: mdp.Errored, Message: "OverflowError: math range error"}
		}
		return answer
	}
	return []TestSolver{
		newSoftFault("unshifted exp", "overflow", useUnshiftedSum).withRewardSign(mdp.Nonnegative),
		newSoftFault("unshifted exp of costs", "underflow", useUnshiftedSum).withRewardSign(mdp.Nonpositive),
		newEntropySolver("OverflowError", epsilonClaims, raiseOverflowError).withRewardSign(mdp.Nonnegative).withCause("overflow"),
		newSoftFault("shifted by the first action", "overflow", newShiftedSum(func(q []float64) float64 {
			return q[max(0, slices.IndexFunc(q, func(x float64) bool { return !isNegativeInfinity(x) }))]
		})),
		newSoftFault("shifted by at least 0", "underflow", newShiftedSum(func(q []float64) float64 { return max(0, slices.Max(q)) })),
		newSoftFault("unshifted softmax in float32", "overflow", func(m *softMethod) {
			m.computePolicy = func(q []float64, temperature float64) []float64 {
				weights := xslices.Map(computeExponentials(q, 0, temperature), func(x float64) float64 { return float64(float32(x)) })
				floats.Scale(1/floats.Sum(weights), weights)
				return weights
			}
		}).withOps(mdp.OpGreedy).withRewardSign(mdp.Nonnegative).withClaims(float32Claims),
		newSoftFault("1e-6 inside the shifted ln", "entropy", func(m *softMethod) {
			m.computeMaximum = func(q []float64, temperature float64) float64 {
				return slices.Max(q) + temperature*math.Log(1e-6+floats.Sum(computeExponentials(q, slices.Max(q), temperature)))
			}
		}).withOps(mdp.OpBackup),
		newSoftFault("1e-10 inside ln, shifted by at least 0", "", func(m *softMethod) {
			m.computeMaximum = func(q []float64, temperature float64) float64 {
				shift := max(0, slices.Max(q))
				return shift + temperature*math.Log(1e-10+floats.Sum(computeExponentials(q, shift, temperature)))
			}
		}),
	}
}

func listEntropyFaults() []TestSolver {
	scaleEntropy := func(factor float64) func(*softMethod) {
		return func(m *softMethod) {
			m.computeEntropy = func(actionProbs []float64) float64 { return factor * computeEntropy(actionProbs) }
			m.findFixedPoint = iterateSoftPolicies
		}
	}
	addToProbabilities := func(offset float64) func(*softMethod) {
		return func(m *softMethod) {
			m.computeEntropy = func(actionProbs []float64) float64 {
				return -floats.Dot(actionProbs, xslices.Map(actionProbs, func(p float64) float64 { return math.Log(p + offset) }))
			}
			m.findFixedPoint = iterateSoftPolicies
		}
	}
	return []TestSolver{
		newSoftFault("evaluation without entropy", "entropy", scaleEntropy(0)).withOps(mdp.OpEvaluate),
		newSoftFault("negative entropy", "entropy", scaleEntropy(-1)).withOps(mdp.OpEvaluate).withRegularizer(mdp.RegularizerKLUniform),
		newSoftFault("entropy in bits", "entropy", scaleEntropy(1/math.Ln2)).withOps(mdp.OpEvaluate),
		newSoftFault("policy iteration with entropy in bits", "entropy", scaleEntropy(1/math.Ln2)),
		newSoftFault("policy iteration without entropy", "boltzmann-mean", scaleEntropy(0)),
		newSoftFault("policy backup without entropy", "entropy", scaleEntropy(0)).withOps(mdp.OpBackup),
		newSoftFault("0 ln 0 in evaluation", "zero-log-zero", addToProbabilities(0)).withOps(mdp.OpEvaluate),
		newSoftFault("0 ln 0 in policy iteration", "zero-log-zero", addToProbabilities(0)),
		newSoftFault("1e-8 added to probabilities", "entropy", addToProbabilities(1e-8)).withOps(mdp.OpEvaluate),
	}
}

func listSoftModelFaults() []TestSolver {
	// sumOutcomes replaces the action value by the expected reward plus the expectation of getNextValue.
	sumOutcomes := func(getNextValue func(m *mdp.Model, v []float64, s int, o mdp.Outcome) float64) func(*softMethod) {
		return func(method *softMethod) {
			method.computeQ = func(m *mdp.Model, v []float64, s, a int) float64 {
				if !m.Available(s, a) {
					return math.Inf(-1)
				}
				return m.Reward(s, a) + floats.Sum(xslices.Map(m.Outcomes(s, a), func(o mdp.Outcome) float64 { return o.Prob * getNextValue(m, v, s, o) }))
			}
		}
	}
	replaceUnavailable := func(q []float64) []float64 {
		return xslices.Map(q, func(x float64) float64 {
			if isNegativeInfinity(x) {
				return 0
			}
			return x
		})
	}
	return []TestSolver{
		newSoftFault("entropy after termination", "entropy-after-termination", sumOutcomes(func(m *mdp.Model, v []float64, _ int, o mdp.Outcome) float64 {
			if o.Terminated {
				return m.Gamma() * m.Temperature() * math.Log(float64(m.Actions())) / (1 - m.Gamma())
			}
			return m.Gamma() * v[o.State]
		})).withAnyOutcomes(),
		newSoftFault("termination ignored", "ignores-terminated", sumOutcomes(func(m *mdp.Model, v []float64, _ int, o mdp.Outcome) float64 { return m.Gamma() * v[o.State] })).withAnyOutcomes(),
		newSoftFault("γ twice", "discount", sumOutcomes(func(m *mdp.Model, v []float64, _ int, o mdp.Outcome) float64 {
			return m.Gamma() * m.Gamma() * v[o.State]
		})),
		newSoftFault("own value", "own-value", sumOutcomes(func(m *mdp.Model, v []float64, s int, _ mdp.Outcome) float64 { return m.Gamma() * v[s] })).withOps(mdp.OpBackup),
		newSoftFault("expectation inside the logarithm", "risk-seeking", func(method *softMethod) {
			method.computeQ = func(m *mdp.Model, v []float64, s, a int) float64 {
				if !m.Available(s, a) {
					return math.Inf(-1)
				}
				return m.Reward(s, a) + m.Gamma()*computeLogSumExp(xslices.Map(m.Outcomes(s, a), func(o mdp.Outcome) float64 {
					return v[o.State] + m.Temperature()*math.Log(o.Prob)
				}), m.Temperature())
			}
		}),
		newSoftFault("transposed P", "transposed", func(method *softMethod) {
			method.computeQ = func(m *mdp.Model, v []float64, s, a int) float64 {
				q := computeSoftQ(m, make([]float64, len(v)), s, a)
				for source, value := range v {
					successors, probs := m.Row(source, a)
					for i, successor := range successors {
						if int(successor) == s {
							q += m.Gamma() * probs[i] * value
						}
					}
				}
				return q
			}
		}).withOps(mdp.OpBackup),
		newSoftFault("unavailable action in the sum", "unavailable-action", func(m *softMethod) {
			m.computeMaximum = func(q []float64, temperature float64) float64 {
				return computeLogSumExp(replaceUnavailable(q), temperature)
			}
		}),
		newSoftFault("unavailable action in the policy", "unavailable-action", func(m *softMethod) {
			m.computePolicy = func(q []float64, temperature float64) []float64 {
				return computeSoftmax(replaceUnavailable(q), temperature)
			}
		}),
		newSoftFault("unavailable action in |A|", "unavailable-action", func(m *softMethod) {
			m.countActions = func(q []float64) int { return len(q) }
		}).withRegularizer(mdp.RegularizerKLUniform),
		newSoftFault("threshold ε", "sweep", useResidualRule),
	}
}

// listUndeclaredSoftSolvers returns correct soft solvers with a fixed temperature, whose contracts declare no regularizer.
func listUndeclaredSoftSolvers() (solvers []TestSolver) {
	for i, op := range softOps {
		for j, regularizer := range []mdp.Regularizer{mdp.RegularizerEntropy, mdp.RegularizerKLUniform} {
			temperature := []float64{1, 0.01, 25}[(i+j)%3]
			solvers = append(solvers, newSoftFault("undeclared "+string(regularizer)+" in "+string(op), "soft-solver", func(m *softMethod) {
				m.getRegularization = newFixedRegularization(temperature, regularizer)
			}).withOps(op).withAnyOutcomes().withRegularizer(""))
		}
	}
	return append(solvers, newSoftFault("undeclared entropy, policy only", "soft-solver", func(m *softMethod) {
		m.getRegularization = newFixedRegularization(1.0/3, mdp.RegularizerEntropy)
	}).withClaims(policyClaims).withRegularizer(""))
}
