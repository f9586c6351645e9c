package diagnose

// patternHypotheses predict a property of an incorrect answer, but not which answers are incorrect. The most specific come first.
var patternHypotheses = []hypothesis{
	{test: (*observation).testPruning, describeCause: describePruning, generateProbes: probeGenerator.generateRareOutcomeProbes},
	{test: (*observation).testIntegerValues, isComposable: true, describeCause: newFixedDescriber("integer",
		"Every value is an integer: the solver stores its values in an integer type. Was an array initialized with 0 instead of 0.0?")},
	{test: (*observation).testFloat32Values, describeCause: newFixedDescriber("float32",
		"Every value is a float32, and its error is within float32 rounding. Compute in float64, or claim the precision float32.")},
	{test: (*observation).testDecimalRounding, requiresMultipleAnswers: true, describeCause: newFixedDescriber("rounded",
		"The values are rounded to a few decimals. Return all their digits, or claim a print_error.")},
	{test: (*observation).testConstantAction, requiresHardMaximum: true, describeCause: newFixedDescriber("no-maximum",
		"Each value is the maximum over the policies that always take one action: the backup reads Q[s', a] of the same action, instead of the maximum over actions.")},
	{test: (*observation).testNonnegativeIterates, requiresHardMaximum: true, describeCause: newFixedDescriber("floor-zero",
		"The solver clamps its values to 0 or more, except in a final backup. Does a linear program have the lower bound 0 on its variables?")},
	{test: (*observation).testTransposedChain, describeCause: newFixedDescriber("transposed",
		"The solver transposes the policy's transition matrix: it reads P[s', s] for P[s, s'].")},
	{test: (*observation).testReversedPolicies, describeCause: newFixedDescriber("horizon",
		"The policies are in reverse order: policies[0] must be the policy of the first step.")},
	{test: (*observation).testImproperPolicy, requiresHardMaximum: true, isModelSensitive: true, describeCause: newFixedDescriber("never-ends",
		"The values are correct and the policy is greedy on them, but the policy is improper: it stays in an end component, and does not attain the values. "+
			"At γ = 1 staying can tie with exiting, so break ties in favor of termination.")},
	{test: (*observation).testEarlyStop, isModelSensitive: true, isComposable: true, describeCause: describeStoppingRule},
	{test: (*observation).testTieTolerance, requiresHardMaximum: true, describeCause: describeTieTolerance, generateProbes: probeGenerator.generateNearTieProbes, requiresMultipleAnswers: true},
	{test: (*observation).testScaleFactor, describeCause: describeScaleFactor},
	{test: (*observation).testConstantOffset, describeCause: describeConstantOffset},
	{test: (*observation).testIncompleteImprovement, isModelSensitive: true, isComposable: true, describeCause: newFixedDescriber("stopped-improving",
		"The values are those of a policy that is not greedy on them: policy improvement stops too early, or selects incorrect actions.")},
	{test: (*observation).testPolicyExtraction, isModelSensitive: true, isComposable: true, describeCause: newFixedDescriber("policy-only",
		"The values are a fixed point, but the policy is not greedy on them. Check how and when the policy is extracted.")},
	{
		test: (*observation).testEarlyEvaluationStop, describeCause: describeStoppingRule, generateProbes: probeGenerator.generateSelfLoopProbes,
		isComposable: true, isFallback: true, requiresMultipleAnswers: true,
	},
}
