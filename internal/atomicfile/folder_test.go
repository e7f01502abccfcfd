package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFolderIsWrittenWholeAndReplacesNothing(t *testing.T) {
	parent := t.TempDir()
	path := filepath.Join(parent, "out")
	write := func(text string, failure error) error {
		return WriteFolder(path+string(filepath.Separator), func(temp string) error {
			return errors.Join(WriteBytes(filepath.Join(temp, "a"), []byte(text)), failure)
		})
	}
	if err := write("half", os.ErrClosed); !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(parent); len(left) > 0 {
		t.Errorf("a failure left %v", left)
	}
	if err := errors.Join(os.Mkdir(path, 0o700), write("first", nil)); err != nil {
		t.Errorf("an empty folder: %v", err)
	}
	err := write("second", nil)
	if text, _ := os.ReadFile(filepath.Join(path, "a")); err == nil || string(text) != "first" {
		t.Errorf("the folder has %q after %v", text, err)
	}
}

func TestAFailedWriteNamesTheFolderThatWasAskedFor(t *testing.T) {
	path, full := filepath.Join(t.TempDir(), "out"), errors.New("no space left")
	err := WriteFolder(path, func(temp string) error {
		return Write(filepath.Join(temp, "a"), func(io.Writer) error { return full })
	})
	if !errors.Is(err, full) || err.Error() != "cannot write "+path+": no space left" {
		t.Errorf("got %v", err)
	}
}
