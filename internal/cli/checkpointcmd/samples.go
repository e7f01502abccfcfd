package checkpointcmd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/inputs"
	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// sampleSettings say where a layer's samples come from, and methodSettings what is fitted to them.
var (
	sampleSettings = []string{"inputs", "text", "context"}
	methodSettings = []string{"algorithm", "smooth", "rotate", "calibration"}
)

// JudgesOutputs reports whether a setting is about the samples or the method.
func JudgesOutputs(s lab.Setting) bool {
	return slices.Contains(sampleSettings, s.Name) || slices.Contains(methodSettings, s.Name)
}

// Request says where the samples for a checkpoint come from. It refuses
// settings that need some if there are none, and warns of those that go unused.
func Request(s *lab.State, given []lab.Assignment, spec string, file *tensorfile.File, notef func(string, ...any)) (inputs.Request, error) {
	if err := language.ReadTexts(s); err != nil {
		return inputs.Request{}, err
	}
	r, how := method.RequestFor(s, spec, file), method.Describe(method.Of(s))
	switch {
	case how != "" && !r.Any():
		return r, lab.UsageErrorf("%s needs samples of each layer's input: give --inputs FILE, which quantscope hook captures, or a language model", how)
	case how != "" && tensor.StateOf(s).Adjustment() != nil:
		return r, lab.UsageErrorf("%s chooses its own scales, so it excludes --scale, --zero-point and --observe=false", how)
	case method.SettingsOf(s).Inputs == method.FromText && !r.Any():
		return r, lab.UsageErrorf("--inputs text needs a language model, and %s is none", spec)
	}
	for _, a := range given {
		if r.Model == "" && (a.Name == "text" || a.Name == "context" || a.Name == "calibration") {
			notef("warning: --%s has no effect: no language model is run", a.Name)
		} else if a.Name == "calibration" && !method.Of(s).NeedsInputs() {
			notef("warning: --calibration has no effect: only gptq, awq and smooth are fitted to it")
		}
	}
	return r, nil
}

// checkOutputs fails if samples were asked for, but gave no figure.
func checkOutputs(r inputs.Request, all checkpoint.Outputs) error {
	if !r.Any() || r.Unasked || all.Known > 0 {
		return nil
	}
	if reasons := outputWarnings(all); len(reasons) > 0 {
		return fmt.Errorf("no layer's output could be measured: %s", reasons[0])
	}
	return errors.New("no layer's output could be measured: none of these tensors is a layer's weight")
}

// outputWarnings are the sentences about samples that every form of a result carries: faults, or why there is no figure at all.
func outputWarnings(all checkpoint.Outputs) []string {
	warnings, remarks := all.Sentences()
	if all.Known == 0 {
		return append(warnings, remarks...)
	}
	return warnings
}

// outputRemarks are the rest, for text.
func outputRemarks(all checkpoint.Outputs) []string {
	if all.Known == 0 {
		return nil
	}
	_, remarks := all.Sentences()
	return remarks
}

// caveat ends a text: it says what the ranking cannot tell.
func caveat(all checkpoint.Outputs, withoutSamples string) string {
	if all.Known == 0 {
		return withoutSamples
	}
	return all.Least.Basis() + " " + checkpoint.OutputCaveat
}

// OutputJSON is the fields that samples add to a tensor.
type OutputJSON struct {
	OutputSQNR    output.Float64  `json:"output_sqnr_db"`
	RoundedSQNR   *output.Float64 `json:"rtn_output_sqnr_db,omitempty"`
	OutputSamples int             `json:"output_samples"`
	OutputNote    string          `json:"output_note,omitempty"`
}

// OutputJSONOf takes nil for a tensor that is no weight.
func OutputJSONOf(o *checkpoint.Output) *OutputJSON {
	j := &OutputJSON{OutputSQNR: output.Float64(o.Decibels()), OutputNote: o.Clause()}
	if o.Known() {
		if j.OutputSamples = o.Samples; o.Solved {
			j.RoundedSQNR = new(output.Float64(o.Rounded))
		}
	}
	return j
}

// outputCell is blank for a tensor that is no weight.
func outputCell(o *checkpoint.Output) string {
	switch {
	case o == nil:
		return ""
	case o.Faulty:
		return "unusable"
	case !o.Known():
		return "none"
	}
	return oneDecimal(o.SQNR)
}
