package tensorfile

import (
	"errors"
	"fmt"
	"io"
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

func endedEarly(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func shorten(s string) string {
	const longest = 120
	if len(s) > longest {
		return fmt.Sprintf("%.*s...", longest-3, s)
	}
	return s
}

func quote(s string) string { return `"` + shorten(s) + `"` }
