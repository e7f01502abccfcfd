package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
)

// Read decodes a regular file of at most limit bytes. Its errors name the file, and are safe to print.
func Read(folder fs.FS, name string, limit int64) (string, error) {
	data, err := read(folder, name, limit)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", safetext.Line(name), err)
	}
	return Decode(data), nil
}

// ReadPath is [Read] for any path of the operating system's.
func ReadPath(path string, limit int64) (string, error) { return Read(disk{}, path, limit) }

// disk takes the paths that [os.DirFS] refuses.
type disk struct{}

func (disk) Open(path string) (fs.File, error)     { return os.Open(path) }
func (disk) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

func read(folder fs.FS, name string, limit int64) ([]byte, error) {
	switch info, err := fs.Stat(folder, name); { // before opening, which a pipe would block
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > limit:
		return nil, fmt.Errorf("it has %s, and the limit is %s", numfmt.Bytes(info.Size()), numfmt.Bytes(limit))
	}
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
