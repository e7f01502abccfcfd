package scenarios

import (
	"path/filepath"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
)

// actions returns all that the scenario does, with its opening settings and its solutions.
func (s *Scenario) actions() []lab.Action {
	all := []lab.Action{{Verb: lab.Set, Set: s.Settings}}
	for _, step := range s.Steps {
		all = append(all, step.Actions...)
		for _, solving := range step.Solution {
			all = append(all, solving.Actions...)
		}
	}
	return all
}

// Data returns the paths of the data that the scenario reads.
func (s *Scenario) Data() (paths []string) {
	for _, a := range s.actions() {
		for _, set := range a.Set {
			if set.Name == "data" && !dataset.IsBuiltIn(set.Value) && !dataset.IsLiteral(set.Value) {
				path, _ := dataset.Split(set.Value, s.Dir)
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// Files returns the paths of the scenario's own file and of the states that it loads.
func (s *Scenario) Files() []string {
	if s.Dir == "" {
		return nil
	}
	paths, states := []string{s.Name}, []string{s.StateFile}
	for _, a := range s.actions() {
		if a.Verb == tensor.LoadState {
			states = append(states, a.Arg)
		}
	}
	for _, path := range states {
		if filepath.IsAbs(path) {
			paths = append(paths, path)
		} else if path != "" {
			paths = append(paths, filepath.Join(s.Dir, path))
		}
	}
	return paths
}
