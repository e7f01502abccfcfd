// Package scenarios reads and plays scripted runs of the lab, and holds
// the embedded course. It serves the quantscope command and is no promised API:
// only the file format is promised.
//
// A scenario is someone else's file. It can do what a user's knobs can, and
// read tensors; it cannot write a file, run a command or control the terminal.
package scenarios

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/glossary"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios/animation"
	"github.com/quantscope/quantscope/scenarios/measure"
	"github.com/quantscope/quantscope/scenarios/yamldoc"
)

// Version is the newest version of the format.
const Version = 1

// The limits of a scenario.
const (
	maxBytes   = 1 << 20
	maxSteps   = 10_000    // those inside do and solution included
	maxWork    = 1_000_000 // batches, optimizer steps and sweep frames in all
	maxText    = 4000      // characters of one narration
	maxSeconds = 600       // of one pause or sweep
)

// Scenario is a checked scenario file.
type Scenario struct {
	// Name is the file's path, or a lesson's name.
	Name               string
	Title, Description string
	Settings           []lab.Assignment
	// StateFile and the data are found from Dir.
	StateFile, Dir string
	Steps          []Step
	show           Shown // at the start
}

// Kind says what a step does.
type Kind string

// The kinds of step.
const (
	Act       Kind = "act" // set, view, do, or one of the lab's verbs
	Say       Kind = "say"
	Expect    Kind = "expect"
	Sweep     Kind = "sweep"
	Highlight Kind = "highlight"
	Pause     Kind = "pause"
	Print     Kind = "print"
	Challenge Kind = "challenge"
	Ask       Kind = "ask"
	Show      Kind = "show"
)

func (k Kind) acts() bool { return k == Act || k == Sweep }

// waits reports whether a step is a stop by itself.
func (s Step) waits() bool {
	return s.Kind == Say || s.Kind == Ask || s.Kind == Challenge || s.Kind == Pause && s.Duration == 0
}

// Step is one entry of a scenario. Only the fields of its kind are set.
type Step struct {
	Kind Kind
	Key  string // as written: say, set, stream
	at   yamldoc.Place
	// Notes are for the speaker. Any step may have them.
	Notes string

	Actions []lab.Action
	atOnce  bool // a repeated action is not animated
	// Text is the narration, the question, the panel to highlight, or the challenge's task.
	Text string
	// Terms are those of the glossary that a say introduces.
	Terms []*glossary.Term
	// Alone makes a highlight hide the other panels.
	Alone bool
	// Checks are the expectations, or the challenge's goal.
	Checks []measure.Check
	// Duration is a sweep's or a pause's. A pause without one waits for a key.
	Duration time.Duration
	sweep    animation.Sweep
	// View, Width and Height are for print. Each may be left out.
	View          string
	Width, Height int

	// Allow lists the settings and verbs that a challenge permits; nil is all.
	Allow, Hints []string
	// Then runs between a submission and its judging.
	Solution, Then []Step
	changes        int  // the most settings that the learner may change; 0 is any number
	blind          bool // the goal's metrics are hidden until the judging

	ask  *ask
	show Shown
}

// Line returns the step's line in the file.
func (s *Step) Line() int { return s.at.Line }

// actions returns all that the scenario does, with its opening settings and its solutions.
func (s *Scenario) actions() []lab.Action {
	all := []lab.Action{{Verb: lab.Set, Set: s.Settings}}
	for _, step := range s.Steps {
		all = append(all, step.Actions...)
		for _, solving := range slices.Concat(step.Solution, step.Then) {
			all = append(all, solving.Actions...)
		}
	}
	return all
}

// Data returns the paths of the data that the scenario reads.
func (s *Scenario) Data() (paths []string) {
	for _, a := range s.actions() {
		for _, set := range a.Set {
			if feature.All.NamesData(set) && !dataset.IsBuiltIn(set.Value) && !dataset.IsLiteral(set.Value) {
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
	paths := []string{s.Name}
	if s.StateFile != "" {
		paths = append(paths, s.locate(s.StateFile))
	}
	for _, a := range s.actions() {
		if a.Verb == tensor.LoadState {
			paths = append(paths, s.locate(a.Arg))
		}
	}
	return paths
}

// locate returns the path of a file that the scenario names, if it names one.
func (s *Scenario) locate(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}

// frames cuts a step into what is seen. Their actions add up to the step's, so
// a replay ends on the same numbers at any speed.
func (s *Step) frames(ctx context.Context, l *lab.Lab) ([]animation.Frame, error) {
	if s.Kind == Sweep {
		return s.sweep.Frames(ctx, l, s.Duration)
	}
	if len(s.Actions) == 1 && !s.atOnce {
		if count, counted := repetitions(s.Actions[0]); counted {
			return animation.Repeated(s.Actions[0], count), nil
		}
	}
	frames := make([]animation.Frame, len(s.Actions))
	for i, a := range s.Actions {
		frames[i].Action = a
	}
	return frames, nil
}
