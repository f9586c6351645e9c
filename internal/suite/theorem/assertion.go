package theorem

import (
	"fmt"
	"slices"
)

func (t *trial) recordViolation(statement string, x, y interval) {
	if t.violation == "" {
		t.violation = fmt.Sprintf("%s, but the left side is %v and the right side is %v", statement, x, y)
	}
}

// An assertion records a violation only if statement is false for all numbers in the intervals.

func (t *trial) assertLessOrEqual(statement string, x, y interval) {
	if x.isGreater(y) {
		t.recordViolation(statement, x, y)
	}
}

func (t *trial) assertLess(statement string, x, y interval) {
	if difference := x.sub(y); difference.isPositive() || difference.exactValue != nil && difference.exactValue.Sign() == 0 {
		t.recordViolation(statement, x, y)
	}
}

func (t *trial) assertEqual(statement string, x, y interval) {
	if difference := x.sub(y); difference.isPositive() || difference.neg().isPositive() {
		t.recordViolation(statement, x, y)
	}
}

func (t *trial) assertAllLessOrEqual(statement string, x, y vector) {
	for i := range x {
		t.assertLessOrEqual(statement, x[i], y[i])
	}
}

func (t *trial) assertAllEqual(statement string, x, y vector) {
	for i := range x {
		t.assertEqual(statement, x[i], y[i])
	}
}

func (t *trial) assertPoliciesDistinct(statement string, policies [][]int) {
	for i, policy := range policies {
		if t.violation == "" && slices.ContainsFunc(policies[:i], func(previousPolicy []int) bool { return slices.Equal(previousPolicy, policy) }) {
			t.violation = fmt.Sprintf("%s, but policy %v is repeated", statement, policy)
		}
	}
}
