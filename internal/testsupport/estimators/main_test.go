package estimators_test

import (
	"testing"

	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
)

func TestMain(m *testing.M) {
	soak.ReduceGCFrequency()
	m.Run()
}
