package tensorfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// ErrChanged means that a file was written to while it was open. What was read before is of the
// old file, so a caller that is reading several tensors must stop.
var ErrChanged = errors.New("the file was changed after it was opened; try again once it is complete")

// watched is a file that is only read while it stays as it was opened. One that is replaced by
// renaming another over it does stay so, and is read to its end.
type watched struct {
	file   *os.File
	opened fs.FileInfo
}

// watch takes over an open file, and returns its content.
func (f *File) watch(file *os.File) (*io.SectionReader, error) {
	f.paths, f.closers = append(f.paths, file.Name()), append(f.closers, file)
	stat, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(watched{file, stat}, 0, stat.Size()), nil
}

// ReadAt looks at the file after the read, since a write sets the time before it changes the data.
func (w watched) ReadAt(p []byte, offset int64) (int, error) {
	n, err := w.file.ReadAt(p, offset)
	if now, statErr := w.file.Stat(); statErr == nil && (now.Size() != w.opened.Size() || !now.ModTime().Equal(w.opened.ModTime())) {
		return 0, ErrChanged
	}
	return n, err
}
