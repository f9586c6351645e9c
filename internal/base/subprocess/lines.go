package subprocess

import (
	"bufio"
	"errors"
	"io"
)

// A LineSink receives one output stream of a process.
type LineSink struct {
	// WriteLine receives each line and must not retain it. line ends in a newline unless it is
	// the last of the stream.
	WriteLine func(line []byte)

	// MaxLineLength returns the number of trailing bytes of a line that must not be discarded.
	MaxLineLength func() int
}

// readLines writes the lines of r to sink. It discards the start of a long line, so that the
// buffered length is at most 2·sink.MaxLineLength() + 128 KiB.
func readLines(r io.Reader, sink LineSink) {
	reader := bufio.NewReaderSize(r, 64<<10)
	for err := error(nil); err == nil; {
		var line, prefix []byte
		for line, err = reader.ReadSlice('\n'); errors.Is(err, bufio.ErrBufferFull); line, err = reader.ReadSlice('\n') {
			if maxLength := sink.MaxLineLength(); len(prefix) > 2*maxLength {
				prefix = append(prefix[:0], prefix[len(prefix)-maxLength:]...)
			}
			prefix = append(prefix, line...)
		}
		if prefix != nil {
			line = append(prefix, line...)
		}
		if len(line) > 0 {
			sink.WriteLine(line)
		}
	}
}
