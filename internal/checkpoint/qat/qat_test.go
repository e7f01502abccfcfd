package qat_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/checkpoint/qat"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// recorded is one quantizer of scripts/record_qat.py, with what its state leaves out.
type recorded struct {
	File, Module      string
	QMin, QMax        int
	Symmetric, Weight bool
	get               func(tensor string) []float32
}

func (r recorded) scheme() qat.Scheme {
	return qat.Scheme{Grid: quant.Grid{Min: r.QMin, Max: r.QMax}, Symmetric: r.Symmetric}
}

func open(t testing.TB, name string) *tensorfile.File {
	file := must(tensorfile.Open("testdata/" + name))
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func recordings(t *testing.T) []recorded {
	file := open(t, "expected.safetensors")
	var fixture struct{ Cases []recorded }
	if err := json.Unmarshal([]byte(file.Metadata()["fixture"]), &fixture); err != nil {
		t.Fatal(err)
	}
	for i := range fixture.Cases {
		fixture.Cases[i].get = func(tensor string) []float32 { return must(file.Read(nil, fmt.Sprintf("%d/%s", i, tensor))) }
	}
	return fixture.Cases
}

func survey(t testing.TB, file *tensorfile.File, given qat.Given) map[string]qat.Finding {
	c, all := qat.NewCheckpoint(file.Tensors(), file), map[string]qat.Finding{}
	if err := c.Survey(t.Context(), c.Names(), given, func(f qat.Finding) { all[f.Name] = f }); err != nil {
		t.Fatal(err)
	}
	return all
}

func fakeQuantized(p quant.Params, x []float32, shape ...int) []float32 {
	y, run := make([]float32, len(x)), len(x)/len(p.Scale)
	if axis, _ := p.Granularity.Axis(); axis == 1 {
		run /= shape[0]
	}
	for i := range x {
		y[i] = p.Scalar(i / run % len(p.Scale)).Quantize(x[i]).Output
	}
	return y
}

func squares(x, y []float32) (signal, noise float64) {
	for i := range x {
		signal, noise = signal+math.Pow(float64(x[i]), 2), noise+math.Pow(float64(y[i])-float64(x[i]), 2)
	}
	return signal, noise
}

func TestModelsAreReadAsPyTorchRunsThem(t *testing.T) {
	found, seen := map[string]map[string]qat.Finding{}, map[string]int{}
	for _, r := range recordings(t) {
		if r.File == "modules.safetensors" {
			continue
		}
		file := open(t, r.File)
		if found[r.File] == nil {
			found[r.File] = survey(t, file, qat.Given{})
		}
		f, name := found[r.File][r.Module], r.File+":"+r.Module
		seen[r.File]++
		broken := r.File == "learned.safetensors" && (r.Module == "mix.weight_fake_quant" || r.Module == "fc.activation_post_process")
		if (len(f.Flags) > 0) != broken {
			t.Errorf("%s has the flags %v", name, f.Flags)
		}
		whole := r.File == "whole.pt"
		if (f.Scheme.Basis == qat.Stored) != whole || (f.Scheme.Basis == qat.Inferred) != (!whole && f.Kind != qat.Learnable && f.Kind != qat.Fixed) {
			t.Errorf("%s, which is %s, has a grid that is %s", name, f.Kind, f.Scheme.Basis)
		}
		if f.Scheme.String() != r.scheme().String() {
			t.Errorf("%s has the grid %v, want %v", name, f.Scheme, r.scheme())
		}
		if f.Measured != r.Weight {
			t.Errorf("%s is taken to quantize %s", name, f.Subject())
		}
		if !f.Measured {
			continue
		}
		if f.EpsAssumed != (!whole && f.Weight.BatchNorm != "") {
			t.Errorf("%s: its BatchNorm's eps is assumed: %v", name, f.EpsAssumed)
		}
		x, y := r.get("x"), r.get("y")
		// PyTorch's square root can be a last bit away.
		if signal, noise := squares(x, must(qat.NewCheckpoint(file.Tensors(), file).Values(f.Weight))); noise > 1e-13*signal {
			t.Errorf("%s: %s is not what PyTorch quantizes", name, f.Subject())
		}
		if !slices.Equal(fakeQuantized(f.Params, x, f.Weight.Shape...), y) {
			t.Errorf("%s: the output is not PyTorch's", name)
		}
		if signal, noise := squares(x, y); math.Abs(f.SQNR-10*math.Log10(signal/noise)) > 1e-4 {
			t.Errorf("%s has %v dB, want %v", name, f.SQNR, 10*math.Log10(signal/noise))
		}
	}
	for file, all := range found {
		if len(all) != seen[file] {
			t.Errorf("%s has %d quantizers, want %d", file, len(all), seen[file])
		}
	}
}

func TestTheBestScaleIsNearABruteForceOne(t *testing.T) {
	file := open(t, "learned.safetensors")
	for name, f := range survey(t, file, qat.Given{Bits: qat.Option[int]{Value: 4, Set: true}}) {
		if !f.Measured {
			continue
		}
		x, p := must(qat.NewCheckpoint(file.Tensors(), file).Values(f.Weight)), f.Params
		sqnrAt := func(scale float32) float64 {
			p.Scale = []float32{scale}
			signal, noise := squares(x, fakeQuantized(p, x))
			return 10 * math.Log10(signal/noise)
		}
		best := 0.0
		for scale := float32(0.001); scale < 1; scale *= 1.005 {
			best = max(best, sqnrAt(scale))
		}
		if math.Abs(sqnrAt(f.Best[0])-f.BestSQNR) > 1e-4 || f.BestSQNR < best-0.3 {
			t.Errorf("%s: the scale %v gives %v dB, is said to give %v, and the best gives %v", name, f.Best[0], sqnrAt(f.Best[0]), f.BestSQNR, best)
		}
	}
}

func TestLoneQuantizers(t *testing.T) {
	faults := map[string]string{
		"static": "exploded", "huge": "exploded", "clamped": "negative", "mirrored": "negative", "stale": "negative",
		"zero": "zero", "nan": "non-finite", "unobserved": "never-observed", "eps": "at-eps",
	}
	found, x := survey(t, open(t, "modules.safetensors"), qat.Given{}), must(open(t, "batch.safetensors").Read(nil, "x"))
	for _, r := range recordings(t) {
		if r.File != "modules.safetensors" {
			continue
		}
		f, scheme := found[r.Module], r.scheme()
		if f.Faults() != faults[r.Module] || f.Measured {
			t.Errorf("%s has the flags %v, and is measured: %v", r.Module, f.Flags, f.Measured)
		}
		tells := slices.Contains([]string{"narrow", "signed", "histogram", "embedding"}, r.Module)
		if (f.Scheme.Basis == qat.Inferred) != tells || tells && f.Scheme.String() != scheme.String() {
			t.Errorf("%s has the grid %v, %s; it is %v", r.Module, f.Scheme, f.Scheme.Basis, scheme)
		}
		if f.Observe {
			continue
		}
		scheme.FloatZeroPoint = f.Scheme.FloatZeroPoint
		p, undefined := f.InUse(scheme, f.Sets())
		y, want := fakeQuantized(p, x), r.get("y")
		if isNaN := want[0] != want[0]; isNaN != (undefined != nil) {
			t.Errorf("%s: PyTorch gives %v, and the sets %v are undefined", r.Module, want[0], undefined)
		} else if _, noise := squares(want, y); !isNaN && noise > 1e-10 {
			t.Errorf("%s gives %v, want %v", r.Module, y[:4], want[:4])
		}
	}
}

func TestSettingsAreForWeightsAndAWrongOneIsFlagged(t *testing.T) {
	found := survey(t, open(t, "eager.pt"), qat.Given{Bits: qat.Option[int]{Value: 4, Set: true}})
	if f := found["fc.weight_fake_quant"]; f.Scheme != (qat.Scheme{Grid: quant.Signed(4), Symmetric: true, Basis: qat.Set}) || !strings.Contains(f.Verdict(), "belong to the grid -128…127") {
		t.Errorf("the weight has %v: %s", f.Scheme, f.Verdict())
	}
	if f := found["fc.activation_post_process"]; f.Scheme.Basis != qat.Inferred {
		t.Errorf("the activations have %v", f.Scheme)
	}
}

// edited returns fx.safetensors with tensors replaced, or left out if nil.
func edited(t *testing.T, changes map[string][]float32) *tensorfile.File {
	file := open(t, "fx.safetensors")
	var arrays []tensorfile.Array
	for _, info := range file.Tensors() {
		values, changed := changes[info.Name]
		if !changed {
			arrays = append(arrays, tensorfile.Array{Name: info.Name, Shape: info.Shape, Data: must(file.Read(nil, info.Name))})
		} else if values != nil {
			arrays = append(arrays, tensorfile.Array{Name: info.Name, Shape: []int{len(values)}, Data: values})
		}
	}
	var out bytes.Buffer
	if err := tensorfile.WriteSafetensors(&out, arrays, nil); err != nil {
		t.Fatal(err)
	}
	return must(tensorfile.Decode(out.Bytes(), "edited"))
}

func TestDamageIsNamedAndSparesTheRest(t *testing.T) {
	const q, observer = "fc.weight_fake_quant.", "fc.weight_fake_quant.activation_post_process."
	nan := float32(math.NaN())
	for says, changes := range map[string]map[string][]float32{
		"lacks fc.weight_fake_quant.zero_point": {q + "zero_point": nil},
		"2 scales and 3 zero points":            {q + "scale": {1, 2}},
		"1 minima but 3 maxima":                 {observer + "min_val": {-1}},
		"the shape [3] needs":                   {"fc.weight": {1, 2, 3}, q + "scale": {2, 2}, q + "zero_point": {0, 0}, observer + "min_val": {}, observer + "max_val": {}},
		"range is nan":                          {observer + "min_val": {-1, nan, -1}},
		"in channel 1 (2 of 3 are so)":          {q + "scale": {0.002, -1, -2}},
		"ends far short":                        {q + "scale": {0.002, 0.002, 1e-6}},
		"range reaches 1e9":                     {observer + "min_val": {-1, -1e9, -1}},
		"a weight that is not in the file":      {"fc.weight": nil},
	} {
		found := survey(t, edited(t, changes), qat.Given{})
		if f := found["fc.weight_fake_quant"]; !strings.Contains(f.Verdict(), says) {
			t.Errorf("want %q in: %s", says, f.Verdict())
		}
		if !found["mix.weight_fake_quant"].Measured {
			t.Errorf("%s: another weight is not measured", says)
		}
	}
}

// twins offers one weight under two names.
type twins struct{ *tensorfile.File }

func (s twins) Read(dst []float32, name string) ([]float32, error) {
	return s.File.Read(dst, strings.Replace(name, "twin.", "fc.", 1))
}

func TestAWeightThatCannotBeToldIsNotGuessed(t *testing.T) {
	file := open(t, "pt2e.safetensors")
	twin := must(file.Find("fc.weight"))
	twin.Name = "twin.weight"
	c := qat.NewCheckpoint(append(file.Tensors(), twin), twins{file})
	if f := must(c.Examine(t.Context(), "activation_post_process_6", qat.Given{})); f.Subject() != "a weight that cannot be told" {
		t.Errorf("it is taken to quantize %s", f.Subject())
	}
}

func TestLookUp(t *testing.T) {
	c := qat.NewCheckpoint(open(t, "eager.pt").Tensors(), nil)
	for name, want := range map[string]string{
		"fc.weight_fake_quant": "fc.weight_fake_quant", "quant": "quant.activation_post_process",
		"fc": "name one quantizer", "": "and 3 more", "fc.wieght_fake_quant": "did you mean",
	} {
		if got, err := c.LookUp(name); got != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %q, %v; want %s", name, got, err, want)
		}
	}
}

func TestASurveyStops(t *testing.T) {
	file := open(t, "pt2e.safetensors")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	c := qat.NewCheckpoint(file.Tensors(), file)
	if err := c.Survey(ctx, c.Names(), qat.Given{}, func(qat.Finding) { t.Error("it went on") }); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

// Whatever a state holds, its survey ends, and its parameters are ones that a quantizer takes.
func FuzzSurvey(f *testing.F) {
	for _, name := range []string{"learnable", "learned", "pt2e", "fx", "modules"} {
		f.Add(must(os.ReadFile("testdata/" + name + ".safetensors")))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := tensorfile.Decode(data, "fuzzed")
		if err != nil {
			return
		}
		for _, found := range survey(t, file, qat.Given{}) {
			if found.Naming(found.Verdict()); found.Unreadable != "" {
				continue
			}
			p, _ := found.InUse(found.Scheme, found.Sets())
			if p.Granularity = quant.PerChannel(0); p.Validate() != nil {
				t.Fatal(p.Validate())
			}
		}
	})
}

type changedFile struct{}

func (changedFile) Read([]float32, string) ([]float32, error) { return nil, tensorfile.ErrChanged }

func TestAChangedFileIsNoFaultOfAQuantizer(t *testing.T) {
	c := qat.NewCheckpoint(open(t, "eager.pt").Tensors(), changedFile{})
	if err := c.Survey(t.Context(), c.Names(), qat.Given{}, func(f qat.Finding) { t.Error(f.Flags) }); !errors.Is(err, tensorfile.ErrChanged) {
		t.Error(err)
	}
}
