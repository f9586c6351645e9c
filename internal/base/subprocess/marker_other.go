//go:build unix && !linux

package subprocess

// killMarkedProcesses does nothing, since it requires the /proc of Linux.
func killMarkedProcesses(string) {}
