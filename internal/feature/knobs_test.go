package feature_test

import (
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

func TestGridKnobsDeriveFromTheRange(t *testing.T) {
	b := open(t, "data=[-53.583977,34.898129]")
	b.expect("scale", 0.346989, 1e-6)
	b.expect("zero-point", 154, 0)
	b.do("reduce-range")
	b.expect("scale", 0.696709, 1e-6)
	b.expect("zero-point", 77, 0)

	b = open(t, "data=[-1.149422,2.533506] bits=4 symmetric=true")
	b.expect("scale", 0.337801, 1e-6)
	b.expect("qmin", -8, 0)
	b.do("observer fused")
	b.expect("scale", 0.361929, 1e-6)
	b.do("signed off")
	b.expect("qmin", 0, 0)
}

func TestTypedParametersKeepTheirRealRange(t *testing.T) {
	b := open(t, "data=[-1,2] bits=4")
	s := b.do("scale 0.5")
	if s.Origin() != tensor.Typed || s.Observe || s.ZeroPoint() != 5 {
		t.Fatalf("origin %v, observe %v, zero point %v; want typed, off and the observed 5", s.Origin(), s.Observe, s.ZeroPoint())
	}
	b.do("bits 8") // -2.5 … 5 over 255 steps
	b.expect("scale", 7.5/255, 1e-8)
	b.expect("zero-point", 85, 0)
	b.do("bits 2", "symmetric on")
	b.expect("scale", 5/1.5, 1e-6)
	b.expect("zero-point", 0, 0)
	if err := b.try("zero-point 1"); err == nil || !strings.Contains(err.Error(), "locks") {
		t.Errorf("a symmetric zero point moved: %v", err)
	}
	b.do("symmetric off", "bits 4", "stream 3")
	b.expect("scale", 0.5, 0)
	b.expect("zero-point", 5, 0)
	if s = b.do("observe on"); s.Origin() != tensor.Observed || s.Scale() != 0.2 {
		t.Errorf("with observe back on: origin %v, scale %v", s.Origin(), s.Scale())
	}
}

func TestValuesInOneCallAreTakenAsGiven(t *testing.T) {
	for _, settings := range []string{"scale=0.25 bits=3 zero-point=2", "zero-point=2 bits=3 scale=0.25"} {
		b := open(t, "scale=9")
		if _, err := b.Apply(t.Context(), lab.Action{Verb: lab.Set, Set: assignments(settings)}); err != nil {
			t.Fatal(err)
		}
		b.expect("scale", 0.25, 0)
		b.expect("zero-point", 2, 0)
	}
}

func TestGridsAndPresets(t *testing.T) {
	for settings, want := range map[string]quant.Grid{
		"":                                    {Min: 0, Max: 255},
		"preset=activation":                   {Min: 0, Max: 127},
		"preset=weight symmetric=false":       {Min: -128, Max: 127},
		"bits=4 preset=weight":                {Min: -8, Max: 7},
		"symmetric=true reduce-range=true":    {Min: -64, Max: 63},
		"qmin=-1 qmax=1 reduce-range=true":    {Min: -1, Max: 1},
		"symmetric=true qmin=-127":            {Min: -127, Max: 127},
		"symmetric=true signed=false bits=16": {Min: 0, Max: 65535},
	} {
		if got := open(t, settings).do().Params.Grid; got != want {
			t.Errorf("%s: grid %v, want %v", settings, got, want)
		}
	}
	if s := open(t, "preset=per-channel-weight").do(); s.Sets() != 32 {
		t.Errorf("per-channel-weight has %d scales for 32 rows", s.Sets())
	}
}

func TestWrongCallsAreRefusedWithTheCause(t *testing.T) {
	for settings, cause := range map[string]string{
		"bits=17":                              "2 to 16",
		"bits=4.5":                             "whole number",
		"bist=4":                               "did you mean bits",
		"observer=minmx":                       "did you mean minmax",
		"data=gausian":                         "did you mean gaussian",
		"scale=0":                              "scale must be",
		"scale=nan":                            "takes a number",
		"scale=1,2":                            "takes one",
		"axis=0 scale=1,2":                     "one or 32",
		"zero-point=256":                       "outside the grid",
		"zero-point=1.5":                       "whole number",
		"axis=2":                               "out of range",
		"axis=0 group=8":                       "exclude each other",
		"axis=0 observer=histogram":            "per tensor only",
		"symmetric=true float-zero-point=true": "excludes symmetric",
		"symmetric=true bits=2 reduce-range=true": "three levels",
		"format=nf4 scale=1":                      "own levels",
		"scale=1 observe=true":                    "turns observe off",
		"index=65536":                             "out of range",
	} {
		_, err := feature.All.Open(t.Context(), lab.Options{}, assignments(settings)...)
		var usage *lab.UsageError
		if !errors.As(err, &usage) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want a usage error with %q", settings, err, cause)
		}
	}
}

func TestEverySettingReadsBackWhatItPrints(t *testing.T) {
	for _, setting := range feature.All.Settings {
		_, options := newMockGPU()
		if slices.Contains([]string{"tensor", "against", "quantizer", "text", "calibration", "plan"}, setting.Name) {
			continue // it needs a file
		}
		b := openWith(t, options, "bits=4")
		before := b.do()
		turned := b.do("turn " + setting.Name + " +")
		if setting.Text(turned.whole.State) == setting.Text(before.whole.State) {
			turned = b.do("turn " + setting.Name + " -")
		}
		other := open(t, "bits=4").do(setting.Name + " " + setting.Text(turned.whole.State))
		if setting.Text(other.whole.State) != setting.Text(turned.whole.State) || setting.Text(other.whole.State) == setting.Text(before.whole.State) {
			t.Errorf("%s: from %s turned to %s, which set gives %s", setting.Name, setting.Text(before.whole.State), setting.Text(turned.whole.State), setting.Text(other.whole.State))
		}
	}
}

func TestUndoAndRedo(t *testing.T) {
	b := open(t, "bits=4")
	moments := []string{numbers(b.do())}
	for _, command := range []string{"stream 5", "outlier", "scale 0.3", "learn 5", "axis 0", "data laplace", "shift", "reset"} {
		moments = append(moments, numbers(b.do(command, "zoom 2")))
	}
	for _, want := range slices.Backward(moments[:len(moments)-1]) {
		if got := numbers(b.do("undo")); got != want {
			t.Fatalf("after undo:\n%s\nwant\n%s", got, want)
		}
	}
	if b.try("undo") == nil {
		t.Error("undo went back past the start")
	}
	for _, want := range moments[1:] {
		if got := numbers(b.do("redo")); got != want {
			t.Fatalf("after redo:\n%s\nwant\n%s", got, want)
		}
	}
}

func TestPlayingIsOneUndoStep(t *testing.T) {
	b := open(t, "")
	b.do("bits 3")
	for i := range 10 {
		if _, err := b.Apply(t.Context(), lab.Action{Verb: tensor.Stream, Continues: i > 0}); err != nil {
			t.Fatal(err)
		}
	}
	if s := b.do("undo"); s.Input.Batch != 0 || s.Bits != 3 {
		t.Errorf("undo led to batch %d at %d bits", s.Input.Batch, s.Bits)
	}
}

func TestTheAxisHoldsStillWhileKnobsTurn(t *testing.T) {
	b := open(t, "bits=4")
	first := b.do()
	for _, command := range []string{"turn scale --", "turn zero-point +", "bits 5", "symmetric"} {
		s := b.do(command)
		if s.Window != first.Window || !slices.Equal(s.Quantize.Error.Scales, first.Quantize.Error.Scales) {
			t.Errorf("%s moved an axis", command)
		}
	}
	for range quant.Formats()[1:] {
		if s := b.do("turn format +"); s.Window != first.Window || s.Format.IsInt() {
			t.Errorf("%v has the axis %v, want %v", s.Format, s.Window, first.Window)
		}
	}
}

func TestPreviewMovesTheKnobAlone(t *testing.T) {
	s := open(t, "bits=4").do()
	preview := s.whole.Preview(lab.TurnAction("bits", 1, false)).Preview(lab.TurnAction("bits", 1, false))
	if preview.Bits != 6 || s.Bits != 4 || tensor.Of(preview).Result != s.Result {
		t.Errorf("preview has %d bits, and the snapshot %d", preview.Bits, s.Bits)
	}
}

func TestPinGivesTheChange(t *testing.T) {
	b := open(t, "data=uniform size=65536 bits=6")
	b.do("pin", "bits 7")
	b.expect("sqnr-gain-db", 20*math.Log10(127.0/63), 0.15)
}

func TestARunThatStartsWithNoChangeIsItsOwnUndoStep(t *testing.T) {
	b := open(t, "bits=3")
	b.do("bits 5", "bits 5")
	drag := lab.SetAction("bits", "8")
	drag.Continues = true
	if _, err := b.Apply(t.Context(), drag); err != nil {
		t.Fatal(err)
	}
	if s := b.do("undo"); s.Bits != 5 {
		t.Errorf("undo led to %d bits", s.Bits)
	}
}

func TestUndoToAFileThatHasChanged(t *testing.T) {
	path := saveTensor(t, make([]float32, 13), 13)
	b := open(t, "view=inspect data="+path)
	b.do("data gaussian")
	if err := os.Rename(saveTensor(t, make([]float32, 3), 3), path); err != nil {
		t.Fatal(err)
	}
	if err := b.try("undo"); err == nil || !strings.Contains(err.Error(), "has changed") || b.do().Input.Len != 4096 {
		t.Error(err)
	}
}

func TestRegroupingDropsTypedParameters(t *testing.T) {
	b := open(t, "bits=4 group=32")
	if s := b.do("scale 0.1", "size 2048"); s.Origin() != tensor.Observed || !strings.Contains(s.Notice, "dropped") {
		t.Errorf("origin %v, notice %q", s.Origin(), s.Notice)
	}
	checkReplay(t, b, b.do("size 4095"))

	b.do("scale 0.1")
	if _, err := b.Apply(t.Context(), lab.Action{Verb: lab.Set, Set: assignments("axis=0 observe=false")}); err != nil || b.do().Origin() != tensor.Frozen {
		t.Errorf("observe was not taken as given: %v", err)
	}
}

func TestAnIdleFusedObserverDoesNotInheritAFloatZeroPoint(t *testing.T) {
	b := open(t, "float-zero-point=true fake-quant=false")
	if _, err := b.Apply(t.Context(), lab.Action{Verb: lab.Set, Set: assignments("observer=fused float-zero-point=false")}); err != nil {
		t.Fatal(err)
	}
	b.expect("zero-point", 0, 0)
}
