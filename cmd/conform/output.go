package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

// writeFile writes path atomically, and preserves the mode of an existing file. The path "-" is stdout.
func writeFile(path string, writeContent func(io.Writer) error) error {
	writeBufferedContent := func(f *os.File) error {
		bufferedWriter := bufio.NewWriterSize(f, 1<<16)
		return cmp.Or(writeContent(bufferedWriter), bufferedWriter.Flush())
	}
	if isStream(path) {
		stream, closeStream, err := openFileInPlace(path)
		if err != nil {
			return err
		}
		return errors.Join(writeBufferedContent(stream), closeStream())
	}
	if targetPath, err := filepath.EvalSymlinks(path); err == nil {
		path = targetPath
	}
	mode := os.FileMode(0o666)
	existingFileInfo, _ := os.Stat(path)
	if existingFileInfo != nil {
		mode = existingFileInfo.Mode().Perm()
	}
	// Signals are ignored until the rename, so that no temporary file remains.
	_, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	temporaryFile, err := createTemporaryFile(path, mode)
	if err != nil {
		return err
	}
	defer os.Remove(temporaryFile.Name())
	if existingFileInfo != nil {
		_ = temporaryFile.Chmod(mode) // restores the bits that the umask cleared, if the file system has modes
	}
	if err := errors.Join(writeBufferedContent(temporaryFile), temporaryFile.Close()); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return os.Rename(temporaryFile.Name(), path)
}

func writeBytes(path string, content []byte) error {
	return writeFile(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

func createTemporaryFile(path string, mode os.FileMode) (*os.File, error) {
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	var temporaryFile *os.File
	if err == nil {
		temporaryFile, err = os.OpenFile(filepath.Join(filepath.Dir(path), ".temporary-"+rand.Text()), os.O_CREATE|os.O_EXCL|os.O_WRONLY, mode)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return temporaryFile, nil
}
