package atomicfile

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mode(t *testing.T, path string) os.FileMode {
	t.Helper()
	stat, err := os.Stat(path)
	must(t, err)
	return stat.Mode()
}

func TestFailureKeepsTheOldFileAndLeavesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Write("out", text("old")))
	full := errors.New("disk full")
	err := Write("out", func(w io.Writer) error { return errors.Join(text(strings.Repeat("x", 1<<20))(w), full) })
	content, _ := os.ReadFile("out")
	if entries, _ := os.ReadDir("."); !errors.Is(err, full) || string(content) != "old" || len(entries) != 1 {
		t.Errorf("got %v, %.10q and the files %v", err, content, entries)
	}
}

func TestPermissionsAreOrdinaryOrKept(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("ordinary", nil, 0o666))
	must(t, os.WriteFile("private", nil, 0o600))
	for path, want := range map[string]os.FileMode{"new": mode(t, "ordinary"), "private": mode(t, "private")} {
		must(t, Write(path, text("x")))
		if got := mode(t, path); got != want {
			t.Errorf("%s has mode %v, want %v", path, got, want)
		}
	}
}

func TestLinkIsFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Write("target", text("old")))
	_ = os.Symlink("target", "link") // Windows may refuse, and Wine only claims to
	if _, err := os.Lstat("link"); err != nil {
		t.Skip(err)
	}
	must(t, Write("link", text("new")))
	if content, _ := os.ReadFile("target"); string(content) != "new" {
		t.Errorf("the target holds %q", content)
	}
}

func TestErrorsNameTheFileAndTheCause(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("locked", nil, 0o444))
	for path, want := range map[string]string{
		"no/out": "cannot write no/out: the directory no does not exist",
		".":      "cannot write .: it is a directory",
		"locked": "cannot write locked: it is read-only",
	} {
		if err := Write(path, text("x")); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
