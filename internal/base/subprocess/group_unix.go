//go:build unix

package subprocess

import (
	"crypto/rand"
	"os/exec"
	"syscall"
)

// startGroup starts cmd in a new process group and returns a function that kills the group.
// The members inherit a marker variable, which on Linux identifies processes that left the group.
func startGroup(cmd *exec.Cmd) (killGroup func(), err error) {
	marker := "MDPCONFORM_PROCESS=" + rand.Text()
	cmd.Env = append(cmd.Env, marker)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // fails if all members have exited
		killMarkedProcesses(marker)
	}, cmd.Start()
}
