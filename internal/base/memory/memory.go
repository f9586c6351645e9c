// Package memory compares an estimated allocation with the memory limit of the process.
package memory

import (
	"fmt"
	"math"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// CheckAvailable returns an error if byteCount exceeds the memory limit. description names the allocation in the error.
// Call CheckAvailable before allocating, because a Go program cannot recover from memory exhaustion.
func CheckAvailable(description string, byteCount float64) error {
	const (
		maxUncheckedBytes = 32 << 20 // allocations up to this size skip the system calls
		bytesPerGigabyte  = 1e9
	)
	if byteCount <= maxUncheckedBytes {
		return nil
	}
	limit, source := getLimit()
	if byteCount <= limit {
		return nil
	}
	return fmt.Errorf("%s would need about %.3g GB of memory, but %s allows %.3g GB", description, byteCount/bytesPerGigabyte, source, limit/bytesPerGigabyte)
}

// getLimit returns the memory limit in bytes, and the name of its source. The limit is GOMEMLIMIT if that is set,
// and otherwise the minimum of the physical memory, the cgroup limit and the resource limits.
func getLimit() (minLimit float64, source string) {
	if limit := debug.SetMemoryLimit(-1); limit < math.MaxInt64 {
		return float64(limit), "GOMEMLIMIT"
	}
	minLimit = math.Inf(1)
	for _, provider := range []struct {
		name      string
		readLimit memlimit.Provider
	}{{"this machine", memlimit.FromSystem}, {"the container (cgroup)", memlimit.FromCgroup}, {"ulimit", readResourceLimit}} {
		limit, err := provider.readLimit()
		if err == nil && float64(limit) < minLimit {
			minLimit = float64(limit)
			source = provider.name
		}
	}
	return minLimit, source
}
