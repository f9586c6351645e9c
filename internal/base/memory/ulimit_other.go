//go:build !linux

package memory

import "errors"

// readResourceLimit is implemented only on Linux.
func readResourceLimit() (uint64, error) { return 0, errors.ErrUnsupported }
