package feature_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/quantizers"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

const qatFolder = "../checkpoint/qat/testdata/"

func qatTensor(t *testing.T, file, name string) []float32 {
	t.Helper()
	f, err := tensorfile.Open(qatFolder + file)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	values, err := f.Read(nil, name)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// pyTorchs returns a tensor that scripts/record_qat.py recorded for FILE:MODULE.
func pyTorchs(t *testing.T, spec, name string) []float32 {
	t.Helper()
	f, err := tensorfile.Open(qatFolder + "expected.safetensors")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	type module struct{ File, Module string }
	var fixture struct{ Cases []module }
	if err := json.Unmarshal([]byte(f.Metadata()["fixture"]), &fixture); err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(fixture.Cases, func(m module) bool { return m.File+":"+m.Module == spec })
	return qatTensor(t, "expected.safetensors", fmt.Sprintf("%d/%s", i, name))
}

func (b bench) expectOutput(spec string) {
	b.t.Helper()
	arrays, err := tensor.Export(b.t.Context(), b.Lab, nil)
	if err != nil {
		b.t.Fatal(err)
	}
	want := pyTorchs(b.t.(*testing.T), spec, "y")
	if !slices.EqualFunc(arrays.Output, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-6 }) {
		b.t.Errorf("%s gives %v, want %v", spec, arrays.Output[:4], want[:4])
	}
}

func (b bench) expectOpen(view string) {
	b.t.Helper()
	if got := b.State().OpenView().Name; got != view {
		b.t.Errorf("the view is %s, want %s", got, view)
	}
}

func TestAQuantizerOpensUnderItsStoredParameters(t *testing.T) {
	for _, spec := range []string{
		"eager.pt:conv.weight_fake_quant", "fx.safetensors:conv.weight_fake_quant", "pt2e.safetensors:activation_post_process_1",
		"learned.safetensors:conv.weight_fake_quant", "learned.safetensors:mix.weight_fake_quant",
	} {
		file, name, _ := strings.Cut(spec, ":")
		b := open(t, "data="+qatFolder+file)
		b.expectOpen(quantizers.View)
		b.do("quantizer " + name)
		sqnr, scale, worst := b.metric("stored-sqnr-db"), b.metric("stored-scale"), b.metric("worst-stored-db")
		b.do("open-quantizer")
		b.expectOpen(gradients.View)
		b.expectOutput(spec)
		b.expect("sqnr-db", sqnr, 1e-6)
		b.expect("scale", scale, 0)
		b.do("bits 3", "view model") // an experiment on one weight is not the checkpoint's grid
		b.expectOpen(quantizers.View)
		b.expect("worst-stored-db", worst, 0)
		b.do("undo", "undo")
		b.expectOpen(quantizers.View)
	}
}

func TestTheListTakesAGridAndGivesItUp(t *testing.T) {
	b := open(t, "data="+qatFolder+"eager.pt bits=4")
	b.expect("flagged", 3, 0)
	b.do("open-quantizer fc.weight_fake_quant")
	b.expect("qmin", -8, 0)
	b.do("view model", "infer-grids")
	b.expect("flagged", 0, 0)
	b.do("undo")
	b.expect("flagged", 3, 0)
	b.do("data " + qatFolder + "fx.safetensors")
	b.expect("flagged", 0, 0)
}

func TestEveryQuantizerOfActivationsOpensOnARamp(t *testing.T) {
	for _, spec := range []string{"fx.safetensors:activation_post_process_0", "eager.pt:conv.activation_post_process", "learned.safetensors:fc.activation_post_process"} {
		file, name, _ := strings.Cut(spec, ":")
		b := open(t, "data="+qatFolder+file+" bits=3") // which is for the weights alone
		s := b.do("open-quantizer " + name)
		b.expectOpen(gradients.View)
		lo, hi := qatTensor(t, file, name+".activation_post_process.min_val")[0], qatTensor(t, file, name+".activation_post_process.max_val")[0]
		if got := s.Input.Range; float32(got.Lo) != lo || float32(got.Hi) != hi || s.Params.Grid.Bits() < 7 || !strings.Contains(s.Notice, "not the model's") {
			t.Errorf("%s: %v on %v, and says %q", spec, got, s.Params.Grid, s.Notice)
		}
		if stored := qatTensor(t, file, name+".scale")[0]; stored > 0 && s.Scale() != stored {
			t.Errorf("%s: the scale is %v, want %v", spec, s.Scale(), stored)
		}
		b.do("view model")
		b.expectOpen(quantizers.View)
	}
}

func TestTheTensorsOfAQATCheckpointStayAtHand(t *testing.T) {
	b := open(t, "data="+qatFolder+"eager.pt")
	if b.metric("tensors") == 0 {
		t.Error("the Model view's metrics are gone")
	}
	b.do("tensor fc.weight")
	b.expectOpen(model.View)
	b.do("quantizers", "open")
	if data := tensor.StateOf(b.State()).Data; !strings.HasSuffix(data, ":fc.weight") {
		t.Errorf("open leads to %s", data)
	}
}

func TestAStateLoadsFromACheckpoint(t *testing.T) {
	const int4 = "bits=4 symmetric=true"
	for name, c := range map[string]struct{ settings, says string }{
		"narrow": {"", "-127…127 symmetric is inferred"}, "signed": {"", "inferred"}, "histogram": {"", "inferred"}, "embedding": {"", "inferred"},
		"fractional": {"", "assumed"}, "unobserved": {"symmetric=true", "never observed"}, "stale": {"", "ignores it"},
		"static": {int4, "is 100"}, "huge": {int4, "all become 0"}, "clamped": {int4, "raises it to eps, 0.125"},
		"mirrored": {int4, "end for end"}, "zero": {int4, "all zeros"},
	} {
		spec := "modules.safetensors:" + name
		b := openWith(t, lab.Options{StateFile: qatFolder + spec}, "data="+qatFolder+"batch.safetensors:x "+c.settings)
		if b.expectOutput(spec); !strings.Contains(b.Notice(), c.says) {
			t.Errorf("%s: no %q in: %s", name, c.says, b.Notice())
		}
	}
}

func TestABrokenStateOpensAndSaysSo(t *testing.T) {
	b := open(t, "data="+qatFolder+"batch.safetensors:x bits=4 symmetric=true view=gradients")
	if s := b.do("load-state " + qatFolder + "modules.safetensors:nan"); !strings.Contains(s.Insight, "NaN") || !strings.Contains(s.Insight, "not PyTorch's") {
		t.Error(s.Insight)
	}
	if s := b.do("load-state "+qatFolder+"modules.safetensors:huge", "stream 3"); s.Scale() != 100 || s.Origin() != tensor.Learned || s.Bits != 4 {
		t.Errorf("the scale is %v, %s, at %d bits", s.Scale(), s.Origin(), s.Bits)
	}
	b.do("load-state "+qatFolder+"modules.safetensors:clamped", "data [0.01, -0.02]", "learn 5")
	b.expect("scale", 0.125, 0)
}

func TestLearnedZeroPointsAreRoundedOnUse(t *testing.T) {
	const spec = "modules.safetensors:fractional"
	b := openWith(t, lab.Options{StateFile: qatFolder + "learnable.safetensors"}, "data="+qatFolder+"batch.safetensors:x bits=4 axis=0")
	b.expectOutput(spec)
	b.expect("latent-zero-point", 3.6, 1e-6)
	arrays, err := tensor.Export(t.Context(), b.Lab, &lab.Batch{Values: qatTensor(t, "batch.safetensors", "dy"), Shape: []int{4, 32}})
	if err != nil {
		t.Fatal(err)
	}
	for name, got := range map[string][]float64{"grad_scale": arrays.GradScale, "grad_zero_point": arrays.GradZeroPoint} {
		if want := pyTorchs(t, spec, name); !slices.EqualFunc(got, want, func(a float64, b float32) bool { return math.Abs(a-float64(b)) < 1e-4 }) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}

func TestAModulesOwnWeightIsFolded(t *testing.T) {
	const spec = "eager.pt:conv.weight_fake_quant"
	for _, data := range []string{"", "data=" + qatFolder + "eager.pt", "data=" + qatFolder + "eager.pt:conv.weight"} {
		openWith(t, lab.Options{StateFile: qatFolder + spec}, data+" observe=false").expectOutput(spec)
	}
	b := open(t, "data="+qatFolder+"eager.pt:conv.weight")
	b.do("load-state " + qatFolder + spec)
	b.expectOutput(spec)
	if err := b.try("data " + qatFolder + "eager.pt:fc.weight#conv.bn"); err == nil || !strings.Contains(err.Error(), "no BatchNorm") {
		t.Errorf("a wrong fold gives %v", err)
	}
}
