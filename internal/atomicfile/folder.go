package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/quantscope/quantscope/internal/safetext"
)

// WriteFolder has fill write into a temporary folder, which then takes path's place.
// It replaces nothing but an empty folder, and on failure leaves nothing behind.
func WriteFolder(path string, fill func(temp string) error) error {
	path = filepath.Clean(path)
	if err := RefuseFolder(path); err != nil {
		return err
	}
	temp := filepath.Join(filepath.Dir(path), ".quantscope-"+rand.Text()+".tmp")
	unfinished.Lock()
	err := os.Mkdir(temp, 0o777)
	unfinished.folders[temp] = true
	unfinished.Unlock()
	defer func() {
		unfinished.Lock()
		defer unfinished.Unlock()
		discardFolder(temp)
	}()
	if err == nil {
		switch err = cmp.Or(fill(temp), RefuseFolder(path)); {
		case err == nil:
			_ = os.Remove(path)
			err = robustio.Rename(temp, path)
		case strings.Contains(err.Error(), filepath.Base(temp)): // a name that means nothing to the user
			err = cmp.Or(errors.Unwrap(err), err)
		default:
			return err
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", safetext.Line(path), withoutPath(err))
	}
	return nil
}

// RefuseFolder fails if [WriteFolder] would not write path.
func RefuseFolder(path string) error {
	path = filepath.Clean(path)
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the directory %s does not exist", safetext.Line(filepath.Dir(path)))
	}
	info, err := os.Lstat(path)
	if err != nil {
		return nil //nolint:nilerr // Nothing is known to be there, and a write will say what else is wrong.
	}
	here, _ := os.Stat(".")
	if entries, err := os.ReadDir(path); err != nil || len(entries) > 0 || !info.IsDir() || os.SameFile(info, here) {
		return fmt.Errorf("%s exists already; choose another name", safetext.Line(path))
	}
	return nil
}

func discardFolder(temp string) {
	_ = os.RemoveAll(temp)
	delete(unfinished.folders, temp)
}
