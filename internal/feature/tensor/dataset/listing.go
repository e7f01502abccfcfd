package dataset

import (
	"errors"
	"fmt"
	"os"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// Listing is a checkpoint's table of contents.
type Listing struct {
	// File is the data setting that names it, and Version changes when it does.
	File, Version, Label string
	Tensors              []tensorfile.Info
	Values               int
	// Blank has a line for each tensor before it is measured, and then for those that are skipped.
	Blank []checkpoint.Tensor
	// Read lends a source of the tensors. It is safe for concurrent use.
	Read func(use func(checkpoint.Source) error) error
}

// NewListing returns a listing that has no source yet.
func NewListing(label string, tensors []tensorfile.Info, skipped []tensorfile.Skipped) *Listing {
	list := &Listing{Label: label, Tensors: tensors, Blank: checkpoint.List(tensors, skipped)}
	for _, t := range tensors {
		list.Values += t.Len()
	}
	return list
}

// listingOf returns nil for a file of one tensor.
func listingOf(file *tensorfile.File, spec, dir string) *Listing {
	tensors, skipped := file.Tensors(), file.Skipped()
	if len(tensors)+len(skipped) < 2 {
		return nil
	}
	list := NewListing(Label(spec), tensors, skipped)
	if list.File = spec; spec == ToyModel {
		list.Label += " (synthetic)"
	}
	paths := file.Paths()
	list.Version = versionOf(paths)
	list.Read = func(use func(checkpoint.Source) error) error {
		file, _, err := Open(spec, dir)
		if err == nil {
			defer file.Close()
			if err = tensorfile.ErrChanged; versionOf(file.Paths()) == list.Version {
				err = use(file)
			}
		} else if versionOf(paths) != list.Version { // It is gone, or half written.
			err = tensorfile.ErrChanged
		}
		if errors.Is(err, tensorfile.ErrChanged) {
			return fmt.Errorf("%s has changed, and these numbers are the old file's; set data again, or reset, to read the new one", list.Label)
		}
		return err
	}
	return list
}

func versionOf(paths []string) (version string) {
	for _, path := range paths {
		if stat, err := os.Stat(path); err == nil {
			version += fmt.Sprintln(stat.Size(), stat.ModTime())
		}
	}
	return version
}

// Names returns those of the tensors that can be read, and of the others too if all.
func (list *Listing) Names(all bool) (names []string) {
	for i := 0; list != nil && i < len(list.Blank) && (all || i < len(list.Tensors)); i++ {
		names = append(names, list.Blank[i].Name)
	}
	return names
}
