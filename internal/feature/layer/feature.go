// Package layer shows one weight with samples of its input: where its output's
// error comes from, and what each method of package ptq does about it.
package layer

import (
	"slices"

	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/quant"
)

// View names the view.
const View = "layer"

// RoundColumns is the verb that takes GPTQ further.
const RoundColumns = "round-columns"

// Restart takes GPTQ back to the float weight.
var Restart = lab.Action{Verb: lab.Set, Set: assignments("algorithm=gptq columns=0")}

type part struct {
	awqAlpha lab.Optional[float64]
	actOrder bool
	columns  lab.Optional[int]
	// offered is what the setting layer turns through, as of when the view was last open.
	offered offer
	pinned  *lab.Pin
}

type state struct {
	*lab.State
	*part
}

func stateOf(s *lab.State) state { return state{s, lab.Part[part](s)} }

// Feature returns the Layer view.
func Feature() lab.Feature {
	return lab.Feature{
		State: &part{}, Settings: settings(), Metrics: metrics(),
		Views: []lab.View{{
			Name: View, Title: "Layer", Help: "One weight with its inputs, and what GPTQ, AWQ, SmoothQuant and a rotation do to its output.",
			Subject: "the layer", Standalone: true, Measure: measure, Unused: unused,
			Pause: func(env *lab.Env) { lab.Cache[cache](env).jobs.Pause() },
			// A last bit can tip one of GPTQ's roundings, and the later ones with it.
			Checks: []lab.Check{{Metric: "columns-rounded"}, {Metric: "layer-output-db", Within: 0.5}},
			Verbs:  map[string]lab.ApplyFunc{tensor.Pin: pin, tensor.Unpin: unpin},
			Turns: map[string]lab.TurnFunc{
				"layer": turnLayer,
				"axis": func(s *lab.State, direction int, _ bool) string {
					return lab.TurnAxis(s, direction, min(len(tensor.StateOf(s).WidestShape()), 2))
				},
			},
		}},
		Verbs: []lab.Verb{{
			Name: RoundColumns, Kind: lab.Integer, Arg: "N", Apply: roundColumns,
			Help: "Lets GPTQ round N more columns in the Layer view, or one. If all are rounded, it starts again.",
		}},
		Follow:      func(env *lab.Env, s *lab.State, c lab.Change) error { return stateOf(s).follow(env, c.Given) },
		Resume:      func(env *lab.Env, s *lab.State) error { return stateOf(s).follow(env, nil) },
		KeepDisplay: func(to, from *lab.State) { stateOf(to).offered = stateOf(from).offered },
	}
}

func (s state) follow(env *lab.Env, given lab.Names) error {
	c := lab.Cache[cache](env)
	if given.Any("inputs") { // the file may have been written again
		c.Close()
	}
	if s.View != View {
		return nil
	}
	from, err := c.open(env, s)
	if s.offered = (offer{}); err != nil {
		return nil //nolint:nilerr // The view says why.
	}
	s.offered = from.offer(s)
	if name := language.DisplayOf(s.State).Layer; given.Any("layer") && name != language.Auto && s.offered.find(name) < 0 {
		return from.refuse(name)
	}
	return nil
}

// Columns returns the selected weight's number of them, or 0 if there is none.
func Columns(s *lab.State) int {
	if w, ok := stateOf(s).selected(); ok {
		return w.in
	}
	return 0
}

// IsPartWay reports whether GPTQ has columns left to round.
func IsPartWay(s *lab.State) bool {
	return method.Of(s).Algorithm == ptq.GPTQ && stateOf(s).columns.Or(Columns(s)) < Columns(s)
}

func roundColumns(env *lab.Env, s *lab.State, a lab.Action) error {
	count, err := a.Count()
	if err != nil {
		return err
	}
	if err := env.Set(s, lab.Assignment{Name: "view", Value: View}); err != nil {
		return err
	}
	if IsPartWay(s) {
		count += stateOf(s).columns.Value
	} else {
		s.Imply("columns", "0") // or a recording would add these steps to those of the run before
	}
	done := lab.NumberText(count)
	if Columns(s) == 0 {
		return lab.UsageErrorf("there is no layer to round")
	} else if count >= Columns(s) {
		done = all
	}
	return env.Set(s, assignments("algorithm=gptq columns="+done)...)
}

// turnLayer moves by a block if the step is coarse.
func turnLayer(shared *lab.State, direction int, coarse bool) string {
	s := stateOf(shared)
	w, ok := s.selected()
	if !ok {
		return language.DisplayOf(shared).Layer
	}
	if to := s.offered.find(w.name) + direction*lab.Stride(coarse, s.offered.inBlock); to >= 0 && to < len(s.offered.weights) {
		w = s.offered.weights[to]
	}
	return w.name
}

const all = "all"

func settings() []lab.Setting {
	only := func(algorithm ptq.Algorithm) func(*lab.State) string {
		return func(s *lab.State) string {
			if s.View != View {
				return "only the Layer view takes it"
			} else if method.Of(s).Algorithm != algorithm {
				return "the algorithm is not " + algorithm.String()
			}
			return ""
		}
	}
	return lab.InSection(section,
		lab.OptionalSetting(lab.Setting{
			Name: "awq-alpha", Min: 0, Max: 1, Choices: []string{language.Auto}, Default: language.Auto, Unused: only(ptq.AWQ),
			Help: "AWQ's α in the Layer view: each column is scaled by its input's RMS over its own, to this power. auto is the one with the least error.",
		}, lab.ByAdding(0.05, 0.25), func(*lab.State) float64 { return 0.5 }, func(s *lab.State) *lab.Optional[float64] { return &stateOf(s).awqAlpha }),
		lab.SwitchSetting(lab.Setting{
			Name: "act-order", Default: "true", Unused: only(ptq.GPTQ),
			Help: "In the Layer view, GPTQ rounds the columns with the largest inputs first. Off, it goes from left to right.",
		}, func(s *lab.State) *bool { return &stateOf(s).actOrder }),
		lab.OptionalSetting(lab.Setting{
			Name: "columns", Min: 0, Max: 1 << 20, Choices: []string{all}, Default: all, Unused: only(ptq.GPTQ),
			Help: "The columns that GPTQ has rounded so far in the Layer view. The rest are float.",
		}, lab.ByAdding(1, 10), Columns, func(s *lab.State) *lab.Optional[int] { return &stateOf(s).columns }),
	)
}

const section = "Layer"

// Owns reports whether a setting is for this view alone.
func Owns(setting lab.Setting) bool { return setting.Section == section }

func unused(s *lab.State, setting lab.Setting) string {
	name, own := lab.Names{setting.Name}, language.SettingsOf(s)
	switch fromFile := stateOf(s).readsFile(); {
	case name.Any("model", "text", "calibration", "context") && fromFile:
		return "the samples come from the file that inputs names"
	case name.Any("inputs") && !fromFile:
		return "the samples come from the language model, unless inputs names a file and the data is its weight or checkpoint"
	case name.Any("symmetric", "signed") && own.ActivationBits.Set,
		name.Any("data", "backend", "view", "layer", "log-counts", "model", "text", "calibration", "context", "inputs", "algorithm", "smooth", "rotate"):
		return ""
	case name.Any("imatrix") && !s.Format.IsKQuant():
		return "only a K-quant's search is weighted"
	case name.Any("percentile") && s.Observer != quant.Percentile:
		return "the observer " + s.Observer.String() + " has no use for it"
	case name.Any("scale", "zero-point"),
		!name.Any("observer", "percentile", "fake-quant", "activation-bits", "activation-scale", "imatrix") && !slices.Contains([]string{"Grid", section}, setting.Section):
		return "the layer has no use for it"
	}
	return setting.UnusedIn(s)
}

func pin(env *lab.Env, shared *lab.State, _ lab.Action) error {
	s := stateOf(shared)
	c, err := s.chart(env, false)
	if err != nil {
		return lab.AsUsage(err)
	}
	s.pinned = &lab.Pin{Label: c.Label, Charts: c}
	s.Notify("Pinned %s. The metrics now show their change against it.", c.Label)
	return nil
}

func unpin(_ *lab.Env, s *lab.State, _ lab.Action) error { return lab.DropPin(&stateOf(s).pinned) }
