package subprocess

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// killMarkedProcesses kills each process in /proc whose environment contains marker. A process may
// fork before it is killed, so the scan is repeated until it finds no new process.
func killMarkedProcesses(marker string) {
	reader := bufio.NewReaderSize(nil, 256<<10) // an exec between two reads would truncate the environment
	isKilled := map[int]bool{}
	for previousCount := -1; len(isKilled) > previousCount; {
		previousCount = len(isKilled)
		directories, _ := filepath.Glob("/proc/[0-9]*") // with "/environ" appended, Glob would list each directory
		for _, directory := range directories {
			if pid, err := strconv.Atoi(filepath.Base(directory)); err == nil && bytes.Contains(readEnvironment(directory, reader), []byte(marker)) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
				isKilled[pid] = true
			}
		}
	}
}

// readEnvironment returns the environment of the process of directory, or nil if it cannot be read.
// It is empty during an exec, so the read is retried.
func readEnvironment(directory string, reader *bufio.Reader) []byte {
	const maxAttemptCount = 2000
	for range maxAttemptCount {
		file, err := os.Open(directory + "/environ")
		if err != nil {
			break
		}
		reader.Reset(file)
		environment, _ := io.ReadAll(reader)
		_ = file.Close()
		if len(environment) > 0 || !mayHaveEnvironment(readStatFields(directory)) {
			return environment
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

// mayHaveEnvironment reports whether the process with statFields has an environment, or is in an exec that has not loaded its program.
func mayHaveEnvironment(statFields []string) bool {
	const memorySizeIndex, codeStartIndex, environmentStartIndex, environmentEndIndex = 20, 23, 47, 48
	if len(statFields) <= environmentEndIndex {
		return false
	}
	isLoading := statFields[stateFieldIndex] != "S" && statFields[memorySizeIndex] != "0" && statFields[codeStartIndex] == "0"
	return isLoading || statFields[environmentStartIndex] != statFields[environmentEndIndex]
}
