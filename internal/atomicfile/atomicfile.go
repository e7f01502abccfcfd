// Package atomicfile writes a file or a folder completely or not at all.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/quantscope/quantscope/internal/safetext"
)

// Write creates or replaces path with what write produces, through a temporary file beside it.
// On failure the old file is untouched and nothing is left behind. A replaced file keeps its
// permissions, a symbolic link keeps pointing at it, and a pipe or device is written in place.
func Write(path string, write func(io.Writer) error) error {
	if err := writeFile(path, write); err != nil {
		return fmt.Errorf("cannot write %s: %w", safetext.Line(path), withoutPath(err))
	}
	return nil
}

// WriteBytes is [Write] for contents that are at hand.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// RefuseExisting fails if writing path would replace anything but an empty file.
func RefuseExisting(path string) error {
	if info, err := os.Lstat(path); err == nil && (info.Size() > 0 || !info.Mode().IsRegular()) {
		return fmt.Errorf("%s exists already; choose another name", safetext.Line(path))
	}
	return nil
}

func writeFile(path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	switch {
	case path == "":
		return errors.New("the file name is empty")
	case errors.Is(err, fs.ErrNotExist):
		return replace(path, nil, write)
	case err != nil:
		return err
	case old.IsDir():
		return errors.New("it is a directory")
	case !old.Mode().IsRegular():
		return writeInPlace(path, write)
	case old.Mode().Perm()&0o222 == 0:
		return errors.New("it is read-only")
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return replace(target, old, write)
}

func writeInPlace(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return buffered(file, write)
}

func replace(path string, old fs.FileInfo, write func(io.Writer) error) error {
	dir := filepath.Dir(path)
	if info, err := os.Stat(dir); err == nil && !info.IsDir() { // Windows would say that it does not exist
		return errors.New(safetext.Line(dir) + " is not a directory")
	}
	temp, err := createTemporary(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the directory %s does not exist", safetext.Line(dir))
	} else if err != nil {
		return err
	}
	defer func() {
		unfinished.Lock()
		defer unfinished.Unlock()
		discard(temp)
	}()

	if old != nil {
		_ = temp.Chmod(old.Mode().Perm()) // Some file systems have no permissions to keep.
	}
	if err := buffered(temp, write); err != nil {
		return err
	}
	if err := temp.Sync(); err != nil {
		return err
	}
	if err := temp.Close(); err != nil {
		return err
	}
	return robustio.Rename(temp.Name(), path) // Windows refuses while a reader or a virus scanner has either open
}

// unfinished holds the temporary files that exist.
var unfinished = struct {
	sync.Mutex
	files   map[*os.File]bool
	folders map[string]bool
}{files: map[*os.File]bool{}, folders: map[string]bool{}}

func createTemporary(dir string) (*os.File, error) {
	unfinished.Lock()
	defer unfinished.Unlock()
	// Not os.CreateTemp: its mode 0600 ignores the umask.
	temp, err := os.OpenFile(filepath.Join(dir, ".quantscope-"+rand.Text()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		unfinished.files[temp] = true
	}
	return temp, err
}

func discard(temp *os.File) {
	_ = temp.Close() // Windows cannot remove an open file.
	_ = os.Remove(temp.Name())
	delete(unfinished.files, temp)
}

// Abandon removes the temporary files of all writes under way. It is for a
// process that is about to end: from then on, no Write returns.
func Abandon() {
	unfinished.Lock()
	for temp := range unfinished.files {
		discard(temp)
	}
	for temp := range unfinished.folders {
		discardFolder(temp)
	}
}

func buffered(file io.Writer, write func(io.Writer) error) error {
	w := bufio.NewWriterSize(file, 64<<10)
	if err := write(w); err != nil {
		return err
	}
	return w.Flush()
}

// withoutPath drops the temporary file's name, which means nothing to the user.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}
