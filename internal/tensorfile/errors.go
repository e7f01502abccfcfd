package tensorfile

import (
	"errors"
	"io/fs"

	"github.com/quantscope/quantscope/internal/safetext"
)

// fileError is the one way out for errors, so every message names its file and is printable.
type fileError struct {
	path string
	err  error
}

func (e *fileError) Error() string { return safetext.Line(e.path + ": " + e.err.Error()) }
func (e *fileError) Unwrap() error { return e.err }

func inFile(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == path {
		err = pathErr.Err
	}
	return &fileError{path, err}
}
