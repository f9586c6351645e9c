package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

var descriptorPathPattern = regexp.MustCompile(`^/(dev|proc/[^/]+)/fd/\d+$`)

// findStandardStream returns stdout or stderr if path names its file, as /dev/stdout does, and else nil.
func findStandardStream(path string) *os.File {
	if path == "-" {
		return os.Stdout
	}
	fileInfo, _ := os.Stat(path)
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if streamInfo, err := stream.Stat(); err == nil && os.SameFile(fileInfo, streamInfo) {
			return stream
		}
	}
	return nil
}

// isStream reports whether path is written in place rather than replaced: a pipe, a device or an open descriptor.
func isStream(path string) bool {
	fileInfo, err := os.Stat(path)
	return err == nil && !fileInfo.Mode().IsRegular() || descriptorPathPattern.MatchString(filepath.Clean(path)) || findStandardStream(path) != nil
}

// openFileInPlace opens path for writing. It appends to a stream, and truncates any other file.
func openFileInPlace(path string) (file *os.File, closeFile func() error, err error) {
	if stream := findStandardStream(path); stream != nil {
		return stream, func() error { return nil }, nil
	}
	flags := os.O_CREATE | os.O_TRUNC
	if isStream(path) {
		flags = os.O_APPEND
	}
	file, err = os.OpenFile(path, os.O_WRONLY|flags, 0o666)
	return file, file.Close, err
}

// checkOutputPaths returns an error if one of outputPaths is not writable, or names the same
// file as another output or as one of inputPaths. It ignores empty paths.
func checkOutputPaths(outputPaths []string, inputPaths ...string) error {
	for i, path := range outputPaths {
		if path == "" || path == os.DevNull {
			continue
		}
		for _, inputPath := range inputPaths {
			if isSameRegularFile(path, inputPath) {
				return fmt.Errorf("writing %s would replace the input %s", path, inputPath)
			}
		}
		if err := checkPathWritable(path); err != nil {
			return err
		}
		for _, otherPath := range outputPaths[:i] {
			if otherPath != "" && (resolvePath(path) == resolvePath(otherPath) || isSameRegularFile(path, otherPath)) {
				return fmt.Errorf("two outputs cannot both be written to %s", path)
			}
		}
	}
	return nil
}

func isSameRegularFile(path, otherPath string) bool {
	fileInfo, _ := os.Stat(path)
	otherFileInfo, _ := os.Stat(otherPath)
	return os.SameFile(fileInfo, otherFileInfo) && fileInfo.Mode().IsRegular()
}

// resolvePath returns an absolute path whose directory has no symbolic links. The file need not exist.
func resolvePath(path string) string {
	if path == "-" {
		return "/dev/stdout"
	}
	absolutePath, _ := filepath.Abs(path)
	directory, _ := filepath.EvalSymlinks(filepath.Dir(absolutePath)) // checkPathWritable has created it
	return filepath.Join(directory, filepath.Base(absolutePath))
}

// checkPathWritable returns an error if path cannot be written, so that a command fails before it computes its result.
func checkPathWritable(path string) error {
	if fileInfo, err := os.Stat(path); err == nil && fileInfo.IsDir() {
		return fmt.Errorf("cannot write %s: it is a directory", path)
	} else if descriptorPathPattern.MatchString(path) {
		return err
	}
	if isStream(path) {
		return nil
	}
	temporaryFile, err := createTemporaryFile(path, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(temporaryFile.Close(), os.Remove(temporaryFile.Name()))
}
