package properties

import (
	"flag"
	"log"
	"os"
	"testing"

	"github.com/mdpconform/mdpconform/internal/testsupport/soak"
)

func TestMain(m *testing.M) {
	soak.ReduceGCFrequency()
	// m.Run parses the command line, which overrides these defaults.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": soak.SelectSize("100", "300"), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	os.Exit(m.Run())
}
