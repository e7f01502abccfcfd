package scenarios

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

	"github.com/quantscope/quantscope/internal/safetext"
)

const progressVersion = 1

// Mark is how far a learner has come in a lesson.
type Mark string

// The marks. One that is done stays done.
const (
	NotStarted Mark = ""
	Started    Mark = "started"
	Done       Mark = "done"
)

// Progress is the marks of the course, by lesson name.
type Progress map[string]Mark

type progressFile struct {
	Version int      `json:"version"`
	Lessons Progress `json:"lessons"`
}

var errDamagedProgress = errors.New("it is damaged")

// ProgressPath returns the progress file in the user's state directory, or ""
// if there is no such directory.
func ProgressPath() string {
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

// LoadProgress reads the marks. An error is worth a warning and no more: the
// progress is then empty.
func LoadProgress(path string) (Progress, error) {
	marks, err := readProgress(path)
	if err != nil {
		return Progress{}, fmt.Errorf("the progress in %s cannot be read: %w", path, err)
	}
	return marks, nil
}

func readProgress(path string) (Progress, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Progress{}, nil
	}
	if err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var stored progressFile
	err = json.NewDecoder(io.LimitReader(file, maxBytes)).Decode(&stored)
	switch {
	case stored.Version > progressVersion:
		return nil, fmt.Errorf("it has version %d, from a newer quantscope", stored.Version)
	case err != nil || stored.Version < 1 || stored.Lessons == nil:
		return nil, errDamagedProgress
	}
	return stored.Lessons, nil
}

// MarkLesson stores one mark among those in the file now, since another lab
// may be open. A damaged file is set aside, and a newer one is left alone.
func MarkLesson(path, lesson string, mark Mark) error {
	if err := markLesson(path, lesson, mark); err != nil {
		return fmt.Errorf("progress cannot be saved: %w", err)
	}
	return nil
}

func markLesson(path, lesson string, mark Mark) error {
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
	marks, err := readProgress(path)
	if errors.Is(err, errDamagedProgress) {
		marks, err = Progress{}, os.Rename(path, path+".damaged")
	}
	if err != nil || marks[lesson] == Done || marks[lesson] == mark {
		return err
	}
	marks[lesson] = mark
	text, err := json.MarshalIndent(progressFile{progressVersion, marks}, "", "  ")
	if err != nil {
		return err
	}
	return save(path, append(safetext.JSON(text), '\n'))
}
