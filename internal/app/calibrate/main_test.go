package calibrate

import (
	"flag"
	"testing"

	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
)

var (
	shouldRunAll = flag.Bool("all", false, "run every combination of test solver and bug")
	isSoak       bool
)

func TestMain(m *testing.M) {
	flag.Parse()
	isSoak = *shouldRunAll || soak.IsEnabled()
	soak.ReduceGCFrequency()
	m.Run()
}

// isSampled reports whether to run row rowIndex of an expensive table:
// every row with -all, every third in a soak, and otherwise every twelfth.
func isSampled(rowIndex int) bool {
	return *shouldRunAll || isSoak && rowIndex%3 == 0 || rowIndex%12 == 0
}

func requireSoak(t *testing.T) {
	t.Helper()
	if !isSoak {
		t.Skip("requires MDPCONFORM_SOAK=1")
	}
}
