package memory

import (
	"errors"

	"golang.org/x/sys/unix"
)

// readResourceLimit returns the heap size, in bytes, that RLIMIT_AS (ulimit -v) and RLIMIT_DATA (ulimit -d) allow.
func readResourceLimit() (uint64, error) {
	const reservedAddressBytes = 1750 << 20 // the Go runtime reserves 1.5 GiB at startup, and grows the heap in large increments
	var addressLimit, dataLimit unix.Rlimit
	addressErr := unix.Getrlimit(unix.RLIMIT_AS, &addressLimit)
	dataErr := unix.Getrlimit(unix.RLIMIT_DATA, &dataLimit)
	availableAddressBytes := addressLimit.Cur - min(addressLimit.Cur, reservedAddressBytes)
	return min(availableAddressBytes, dataLimit.Cur), errors.Join(addressErr, dataErr)
}
