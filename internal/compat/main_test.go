package compat

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/cli"
)

// With this variable set, the test binary is quantscope.
const runAsCommand = "QUANTSCOPE_COMPAT_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(runAsCommand) != "" {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

// quantscope runs a command line in dir, with no GPU in sight, and returns its stdout.
func quantscope(t *testing.T, dir string, args ...string) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(os.Environ(), runAsCommand+"=1", "CUDA_VISIBLE_DEVICES=", "XDG_STATE_HOME="+dir,
		"GORACE=atexit_sleep_ms=0") // or each run under -race ends with a second's sleep
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("quantscope %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(stdout)
}

// eachRelease runs a test on a copy of each release's records.
func eachRelease(t *testing.T, test func(t *testing.T, dir string)) {
	records, _ := filepath.Glob("testdata/*/api.txt")
	if len(records) == 0 {
		t.Fatal("testdata holds no release")
	}
	for _, record := range records {
		release := filepath.Dir(record)
		t.Run(filepath.Base(release), func(t *testing.T) {
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS(release)); err != nil {
				t.Fatal(err)
			}
			test(t, dir)
		})
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func readLines(t *testing.T, path string) []string {
	t.Helper()
	return splitLines(readFile(t, path))
}

func splitLines(text string) []string {
	return strings.Split(strings.TrimRight(text, "\n"), "\n")
}
