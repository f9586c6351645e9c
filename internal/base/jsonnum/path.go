package jsonnum

import "errors"

// A pathError is an error with its location in a document, as in transitions[1][0].
type pathError struct {
	path  string
	cause error
}

func (e *pathError) Error() string { return e.path + ": " + e.cause.Error() }
func (e *pathError) Unwrap() error { return e.cause }

// WrapPath prepends segment, a key or a bracketed index, to the path of err. It returns nil if err is nil.
func WrapPath(segment string, err error) error {
	if err == nil {
		return nil
	}
	if innerErr, ok := errors.AsType[*pathError](err); ok {
		return &pathError{segment + innerErr.path, innerErr.cause}
	}
	return &pathError{segment, err}
}
