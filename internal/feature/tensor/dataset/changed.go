package dataset

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/quantscope/quantscope/internal/safetext"
)

// ChangeSince returns a sentence if this data is from a later version of the file that from was read from.
func (d *Info) ChangeSince(from Info) string {
	if d.File.Path == "" || d.File.Path != from.File.Path || d.Version == from.Version {
		return ""
	}
	return d.fileName() + " has changed, and these numbers are the new file's."
}

func (d *Info) fileName() string {
	return safetext.Line(filepath.Base(cmp.Or(d.File.Path, d.key.spec)))
}

// Restores returns an error unless this data has the values that it had when it was read as then.
func (d *Info) Restores(then Info) error {
	if d.Version != then.Version {
		return fmt.Errorf("%s has changed since that step, whose values are gone", d.fileName())
	}
	return nil
}
