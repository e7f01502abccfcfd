// Package paths checks the files that a command names, before any work.
package paths

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// fileValue is a flag that names a file. An empty name, as from an unset shell
// variable, is refused: it would read as no flag at all.
type fileValue struct{ path *string }

// AddFlag gives a command a flag that names a file.
func AddFlag(cmd *cobra.Command, path *string, name, help string) {
	cmd.Flags().Var(fileValue{path}, name, help)
}

func (v fileValue) String() string { return *v.path }
func (fileValue) Type() string     { return "FILE" }

func (v fileValue) Set(path string) error {
	if *v.path = path; path == "" {
		return errors.New("the file name is empty")
	}
	return nil
}

// Of returns the files that DATA arguments read, shards included. A file
// that does not open is left to whoever reads it.
func Of(specs ...string) []string {
	var paths []string
	for _, spec := range specs {
		switch {
		case spec == "" || slices.Contains(dataset.SourceNames(), spec):
		case spec == "-":
			paths = append(paths, "/dev/stdin")
		case tensorfile.IsFeed(spec):
			paths = append(paths, spec)
		default:
			if file, _, err := dataset.Open(spec, ""); err == nil {
				paths = append(paths, file.Paths()...)
				_ = file.Close()
			}
		}
	}
	return paths
}

// CheckOutput reports, before any work, why an output could not be written or
// should not be. An empty path is no output.
func CheckOutput(flag, path string, inputs []string, extensions ...string) error {
	if path == "" {
		return nil
	}
	if i := slices.IndexFunc(inputs, func(input string) bool { return Same(path, input) }); i >= 0 {
		return lab.UsageErrorf("--%s %s would replace the input %s; choose another name", flag, path, inputs[i])
	}
	if len(extensions) > 0 && !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
		return lab.UsageErrorf("--%s takes a name that ends in %s, not %q", flag, strings.Join(extensions, " or "), path)
	}
	if stat, err := os.Stat(path); err == nil && !stat.Mode().IsRegular() && !stat.IsDir() {
		return nil // opening a pipe would wait for its reader
	}
	// A write that is called off leaves nothing behind, and meets every refusal of a real one.
	calledOff := errors.New("only a trial")
	if err := atomicfile.Write(path, func(io.Writer) error { return calledOff }); !errors.Is(err, calledOff) {
		return err
	}
	return nil
}

// Same reports whether two paths name one file, which need not exist yet.
func Same(a, b string) bool {
	statA, errA := os.Stat(a)
	statB, errB := os.Stat(b)
	if errors.Is(errA, fs.ErrNotExist) && errors.Is(errB, fs.ErrNotExist) && filepath.Base(a) == filepath.Base(b) && filepath.Dir(a) != a {
		return Same(filepath.Dir(a), filepath.Dir(b))
	}
	return errA == nil && errB == nil && os.SameFile(statA, statB)
}
