package feature_test

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

const toyAtFourBits = "data=toy-model bits=4 symmetric=true"

func selectedName(s *seen) string { return s.Model.Selection().Name }

func TestACheckpointLandsInTheModelView(t *testing.T) {
	b := open(t, toyAtFourBits)
	if s := b.do(); s.View != model.View || s.Input.Kind != dataset.WholeCheckpoint || selectedName(s) != "mlp.down.weight" {
		t.Fatalf("view %s, on %s", s.View, selectedName(s))
	}
	if s := open(t, "").do("data toy-model"); s.View != model.View {
		t.Errorf("a change of data stays in the view %s", s.View)
	}
	for _, command := range []string{"stream", "pin", "scale 0.1", "tensor mlp.dwon.weight", "open nothing"} {
		if usage := new(lab.UsageError); !errors.As(b.try(command), &usage) {
			t.Errorf("%s was not refused", command)
		}
	}
	if _, err := feature.All.Open(t.Context(), lab.Options{OneTensor: true}, assignments(toyAtFourBits)...); !errors.Is(err, tensorfile.ErrSeveralTensors) {
		t.Errorf("with OneTensor: %v", err)
	}
}

func TestOpeningATensorAndComingBack(t *testing.T) {
	b := open(t, toyAtFourBits)
	for _, commands := range [][]string{
		{"open"}, {"view inspect"}, {"filter bias", "axis 1", "open"}, {"tensor head.weight", "use nf4", "view channels"},
		{"sort size", "reverse", "use int3/g32", "open embed.weight"},
	} {
		b.do("reset", "view model")
		b.do(commands[:len(commands)-1]...)
		opened := b.do(commands[len(commands)-1])
		checkReplay(t, b, opened)
		back := b.do("view model")
		row := back.Model.Selection()
		if opened.Input.File.Tensor != row.Name || back.Model.Open != row.Name || opened.Result.Measurement != row.Measurement ||
			opened.Result.BitsPerValue != row.BitsPerValue {
			t.Errorf("%q: the lab has %s with %+v, and the table %s with %+v", commands, opened.Input.File.Tensor, opened.Result, row.Name, row.Quality)
		}
	}
	if undone := b.do("view quantize", "undo"); undone.View != model.View {
		t.Errorf("undo left the view %s without a tensor", undone.View)
	} else {
		checkReplay(t, b, undone)
	}
}

func TestEveryCandidateCanBeUsed(t *testing.T) {
	for _, settings := range []string{"", "symmetric=true reduce-range=true", "float-zero-point=true", "scale=0.1"} {
		b := open(t, "view=model size=8192 "+settings)
		for i, trial := range b.do().Model.Shootout.Trials {
			if s := b.do("use " + trial.String()); s.Model.Shootout.Current != i || s.Result.Measurement != trial.Measurement {
				t.Fatalf("%q, %v: trial %d is current, with %+v, not %+v", settings, trial.Candidate, s.Model.Shootout.Current, s.Result, trial.Measurement)
			}
		}
	}
	if s := open(t, "view=model observer=histogram").do("use int4/channel"); s.Observer.String() != "minmax" {
		t.Errorf("per channel, the observer is %v", s.Observer)
	}
}

// pollUntil polls as a live screen does.
func (b bench) pollUntil(done func(*seen) bool) *seen {
	for ; ; runtime.Gosched() {
		s, err := b.see(b.Poll(b.t.Context()))
		if err != nil {
			b.t.Fatal(err)
		}
		if done(s) {
			return s
		}
	}
}

func TestTheSurveyStopsAndResumes(t *testing.T) {
	var arrays []tensorfile.Array
	for i := range 12 {
		arrays = append(arrays, tensorfile.Array{Name: fmt.Sprint("w", i), Shape: []int{2, 2}, Data: []float32{1, 2, 3, float32(5 + 9*i)}})
	}
	path := filepath.Join(t.TempDir(), "model.safetensors")
	if err := tensorfile.Save(path, arrays); err != nil {
		t.Fatal(err)
	}
	settings := "observer=percentile bits=3 data=" + path // a searching observer is never waited for
	b, always := open(t, settings+" survey=false"), func(*seen) bool { return true }
	if s := b.pollUntil(always); s.Working || s.Model.Done != 0 || len(s.Model.Tensors) != 12 || !strings.Contains(s.Insight, "stopped") {
		t.Fatalf("stopped: %+v", s.Model)
	}
	for _, command := range []string{"survey", "bits 5", "bits 3", "survey", "survey", "tensor w3", "tensor auto"} {
		if err := b.try(command); err != nil {
			t.Fatal(err)
		}
		b.pollUntil(always)
	}
	table := func(s *seen) (text string) {
		for _, row := range s.Model.Tensors {
			text += fmt.Sprintln(*row)
		}
		return text + fmt.Sprint(s.Model.Shootout)
	}
	if got, want := table(b.pollUntil(func(s *seen) bool { return !s.Working })), table(open(t, settings).do()); got != want {
		t.Errorf("resumed:\n%s\nin one go:\n%s", got, want)
	}
}

func TestAnotherPollMeasuresNothing(t *testing.T) {
	mock, options := newMockGPU()
	b := openWith(t, options, "data=toy-model:head.weight view=model format=nf4")
	b.do()
	before := mock.summaries.Load()
	for _, command := range []string{"survey on", "sort name"} {
		err := b.try(command)
		if s, failed := b.Poll(t.Context()); err != nil || failed != nil || s.Working || mock.summaries.Load() != before {
			t.Errorf("after %s: %d more passes, %v, %v", command, mock.summaries.Load()-before, err, failed)
		}
	}
}

func TestTheSurveyLeavesAFailingGPU(t *testing.T) {
	mock, options := newMockGPU()
	b := openWith(t, options, toyAtFourBits)
	mock.broken = true
	if s := b.do(); s.DeviceBackend != "cpu" || s.Model.Total.Tensors != 9 {
		t.Errorf("on %s, with %d tensors", s.DeviceBackend, s.Model.Total.Tensors)
	}
}

func TestFormatsAreWorkedOut(t *testing.T) {
	const zeros = "00000000000000000000000"
	for _, c := range []struct{ format, data, line, code, scale string }{
		{"fp8-e4m3", "[-3.3,896]", "L = e4m3(v) = e4m3(-1.65) = -1.625", "1 0111 101", "0 10000000 " + zeros},
		{"fp8-e5m2", "[5.2,57344]", "s = a/57344 = 57344/57344 = 1", "0 10001 01", "0 01111111 " + zeros},
		{"q8_0", "[-1.25,63.5]", "y = q·fp16(s) = -3·0.5 = -1.5", "11111101", "0 01110 0000000000"},
		{"q4_0", "[1,6]", "s = m/−8 = 6/−8 = -0.75", "0111", "1 01110 1000000000"},
		{"q4_0", "[1,-6]", "s = m/−8 = -6/−8 = 0.75", "1001", "0 01110 1000000000"},
		{"q4_0", "[0,4.7683716e-7]", "q = min(15, trunc(v + 8.5))", "1000", "1 00000 0000000001"},
		{"nf4", "[0.1,-2]", "L = nearest level = nf4[8] = 0.0795803", "1000", "0 10000000 " + zeros},
		{"mxfp4", "[-5,20]", "s = 2^(floor(log2 a) − 2) = 2^(4 − 2) = 4", "1 01 0", "10000001"},
		{"nvfp4", "[1344,2688]", "s = e4m3(a/6/t) = e4m3(2688/6/t) = 448", "0 10 1", "0 1111 110"},
	} {
		in := open(t, "view=inspect format="+c.format+" data="+c.data).do().Inspect
		if !strings.Contains(fmt.Sprint(in.Formula), c.line) || in.CodeBits != c.code || in.ScaleBits != c.scale {
			t.Errorf("%s of %s: %v, code %s, scale %s", c.format, c.data, in.Formula, in.CodeBits, in.ScaleBits)
		}
		if !slices.Contains(in.Levels, in.Level) {
			t.Errorf("%s: %v is not among the levels", c.format, in.Level)
		}
		for _, data := range []string{"[0,0]", "[NaN,Infinity]", "[Infinity,1]", "[1e-42,3e38]"} {
			s := open(t, "view=inspect format="+c.format+" data="+data).do()
			if last := s.Inspect.Formula[len(s.Inspect.Formula)-1]; last.Name != "y" || math.IsNaN(s.Inspect.Level) {
				t.Errorf("%s of %s: %v", c.format, data, s.Inspect.Formula)
			}
		}
	}
}
