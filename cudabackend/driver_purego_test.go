//go:build !cuda && (linux || windows) && (amd64 || arm64)

package cudabackend

import (
	"errors"
	"path/filepath"
	"testing"
)

func TestMissingLibraryIsNoDriver(t *testing.T) {
	if _, err := openLibrary(filepath.Join(t.TempDir(), libraryName)); !errors.Is(err, ErrNoDriver) {
		t.Errorf("got %v, want ErrNoDriver", err)
	}
}
