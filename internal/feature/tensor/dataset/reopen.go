package dataset

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/tensorfile"
)

// VersionOf returns what changes when a checkpoint's files do, as [Info.Version] does.
func VersionOf(file *tensorfile.File) string { return versionOf(file.Paths()) }

// Reopen is [Open] for a checkpoint that must still have the version at which a setting named it.
func Reopen(setting, spec, dir, version string) (*tensorfile.File, error) {
	file, _, err := Open(spec, dir)
	if err == nil && VersionOf(file) != version {
		_ = file.Close()
		return nil, fmt.Errorf("%s has changed since it was opened; set %s again, or reset, to read the new one", Label(spec), setting)
	}
	return file, err
}
