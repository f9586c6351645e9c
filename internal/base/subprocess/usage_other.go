//go:build !linux && !darwin && !windows

package subprocess

// readProcessTable returns an empty table, so every process counts as blocked.
func readProcessTable() processTable { return processTable{} }
