package progress

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/safetext"
)

const (
	version  = 2
	maxBytes = 1 << 20
)

// file is the stored form. In version 1 a lesson was just its mark.
type file[L any] struct {
	Version int          `json:"version"`
	Lessons map[string]L `json:"lessons"`
}

var errDamaged = errors.New("it is damaged")

// Path returns the progress file in the user's state directory, or ""
// if there is no such directory.
func Path() string {
	dir := os.Getenv("XDG_STATE_HOME")
	switch home, err := os.UserHomeDir(); {
	case filepath.IsAbs(dir):
	case runtime.GOOS == "windows" || runtime.GOOS == "darwin":
		if dir, err = os.UserConfigDir(); err != nil {
			return ""
		}
	case err == nil:
		dir = filepath.Join(home, ".local", "state")
	default:
		return ""
	}
	return filepath.Join(dir, "quantscope", "progress.json")
}

// Load reads the progress. An error is worth a warning and no more: the
// progress is then empty.
func Load(path string) (Course, error) {
	course, err := read(path)
	if err != nil {
		return Course{}, fmt.Errorf("the progress in %s cannot be read: %w", path, err)
	}
	return course, nil
}

func read(path string) (Course, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Course{}, nil
	}
	if err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a file")
	}
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	data, err := io.ReadAll(io.LimitReader(in, maxBytes))
	if err != nil {
		return nil, err
	}
	return decode(data)
}

func decode(data []byte) (Course, error) {
	var stored file[Lesson]
	err := json.Unmarshal(data, &stored)
	if stored.Version == 1 {
		var old file[Mark]
		err = json.Unmarshal(data, &old)
		for name, mark := range old.Lessons {
			stored.Lessons[name] = Lesson{Mark: mark}
		}
	}
	switch {
	case stored.Version > version:
		return nil, fmt.Errorf("it has version %d, from a newer quantscope", stored.Version)
	case err != nil || stored.Version < 1 || stored.Lessons == nil:
		return nil, errDamaged
	}
	return stored.Lessons, nil
}

// Update changes one lesson among those in the file now, since another lab
// may be open. A damaged file is set aside, and a newer one is left alone.
func Update(path, lesson string, change func(Lesson) Lesson) error {
	if err := update(path, lesson, change); err != nil {
		return fmt.Errorf("progress cannot be saved: %w", err)
	}
	return nil
}

func update(path, lesson string, change func(Lesson) Lesson) error {
	if path == "" {
		return errors.New("there is no home directory")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// On a file system without locks, a mark is still better saved than not.
	if unlock, err := lockedfile.MutexAt(path + ".lock").Lock(); err == nil {
		defer unlock()
	}
	course, err := read(path)
	if errors.Is(err, errDamaged) {
		course, err = Course{}, os.Rename(path, path+".damaged")
	}
	if err != nil {
		return err
	}
	course[lesson] = change(course[lesson])
	text, err := json.MarshalIndent(file[Lesson]{version, course}, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, append(safetext.JSON(text), '\n'))
}
