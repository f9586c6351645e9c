package conformance

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mdpconform/mdpconform/reference"
)

// behaviorEnvVar is the environment variable that selects the behavior of a mock process.
const behaviorEnvVar = "MOCK_SOLVER_BEHAVIOR"

// newMockCommand returns a command that runs the test binary as a solver with behavior.
// It asserts that no process of the command outlives t.
func newMockCommand(t *testing.T, behavior string) *Command {
	t.Helper()
	environmentMarker := "MOCK_SOLVER_MARKER=" + t.TempDir()
	t.Cleanup(func() {
		assert.Eventually(t, func() bool { return !hasMarkedProcess(environmentMarker) }, time.Minute, 10*time.Millisecond, "a process is still running")
	})
	return &Command{Argv: []string{os.Args[0]}, Env: []string{behaviorEnvVar + "=" + behavior, environmentMarker, "GORACE=atexit_sleep_ms=0"}}
}

// hasMarkedProcess reports whether the environment of a process in /proc contains marker.
func hasMarkedProcess(environmentMarker string) bool {
	environPaths, _ := filepath.Glob("/proc/[0-9]*/environ")
	return slices.ContainsFunc(environPaths, func(path string) bool {
		environment, _ := os.ReadFile(path)
		return bytes.Contains(environment, []byte(environmentMarker+"\x00"))
	})
}

// runMockProcess serves the reference solver on stdin and stdout, modified by behavior.
func runMockProcess(behavior string) {
	switch behavior {
	case "blocked at startup":
		time.Sleep(time.Hour)
	case "exit at startup":
		fmt.Fprintln(os.Stderr, "ImportError: no such module")
		os.Exit(1)
	case "missing claims":
		fmt.Println(`{"id":0}`)
	case "handshake error":
		fmt.Println(`{"id":0,"status":"error","message":"no licence"}`)
	case "newer protocol":
		fmt.Println(`{"id":0,"protocol":2}`)
	case "ignored SIGTERM":
		signal.Ignore(syscall.SIGTERM)
	}
	stdin, bufferedOutput := bufio.NewReader(os.Stdin), ""
	for {
		request, err := stdin.ReadBytes('\n')
		if err != nil {
			fmt.Print(bufferedOutput)
			return
		}
		var output strings.Builder
		_ = Serve(context.Background(), reference.Solver{}, bytes.NewReader(request), &output)
		switch reply, isHandshake := output.String(), bytes.Contains(request, []byte("hello")); {
		case behavior == "no flush":
			bufferedOutput += reply
		case behavior == "echo":
			fmt.Print(string(request), reply)
		case behavior == "asynchronous reply after malformed line" && !isHandshake:
			go writeMockReply("reply after malformed line", reply)
		case !isHandshake:
			writeMockReply(behavior, reply)
		case behavior == "unread stdin":
			fmt.Print(reply)
			time.Sleep(time.Hour)
		default:
			fmt.Print(reply)
		}
	}
}

// consumeCPUTime is set only on Linux, for TestCPUStarvation.
var consumeCPUTime func(time.Duration)

// writeMockReply writes reply to stdout, modified by behavior.
func writeMockReply(behavior, reply string) {
	switch behavior {
	case "exit during reply":
		fmt.Fprintln(os.Stderr, "out of memory")
		fmt.Print(reply[:len(reply)/2])
		os.Exit(3)
	case "closed stdout":
		_ = os.Stdout.Close()
		time.Sleep(time.Hour)
	case "unterminated line":
		for range time.Tick(time.Millisecond) {
			fmt.Print(strings.Repeat("x", 4096))
		}
	case "large log":
		writeLargeLog()
	case "incorrect id":
		reply = strings.Replace(reply, `"id":`, `"id":7`, 1)
	case "incorrect values":
		fmt.Fprint(os.Stderr, "iteration 12")
		reply = strings.Replace(reply, `"values":[`, `"values":[1e9,1e9],"unused":[`, 1)
	case "duplicate reply":
		reply += strings.Replace(reply, `"values":[`, `"values":[1e9,`, 1)
	case "indented reply":
		var indentedReply bytes.Buffer
		_ = json.Indent(&indentedReply, []byte(reply), "", " ")
		reply = indentedReply.String()
	case "interleaved log":
		reply = "{\"id\":\"log-1\",\"level\":\"info\"}\n\xff{ solving \"… " + strings.Replace(reply, "}\n", `,"note":"}{ \" \\"}`+"\r\n", 1)
	case "reply after malformed line":
		fmt.Println(`{'values': [0, 0]}`)
		time.Sleep(2 * gracePeriod)
	case "capitalized extra keys":
		reply = strings.Replace(reply, "}\n", `,"Status":"Optimal","ID":"run-7"}`+"\n", 1)
	case "NaN values":
		reply = strings.Replace(reply, `"values":[`, `"values":[NaN,NaN],"unused":[`, 1)
	case "ignored SIGTERM":
		time.Sleep(time.Hour)
	case "CPU bound":
		consumeCPUTime(30 * time.Millisecond)
	case "orphaned children":
		for _, argv := range [][]string{{os.Args[0]}, {"setsid", os.Args[0]}} {
			childCommand := exec.Command(argv[0], argv[1:]...)
			childCommand.Env, childCommand.Stdout = append(os.Environ(), behaviorEnvVar+"=blocked at startup"), os.Stdout
			_ = childCommand.Start() // setsid may be missing
		}
	}
	fmt.Print(reply)
}

// writeLargeLog writes lines of 1 MiB to stdout and stderr, and then one unterminated line of chunkCount/2 MiB to each.
func writeLargeLog() {
	chunk, chunkCount := bytes.Repeat([]byte("x"), 1<<20), 4
	if isSoakEnabled {
		chunkCount = 512
	}
	for _, lastByte := range []byte("\nx") {
		chunk[len(chunk)-1] = lastByte
		for i := range chunkCount {
			_, _ = []*os.File{os.Stdout, os.Stderr}[i%2].Write(chunk)
		}
	}
}
