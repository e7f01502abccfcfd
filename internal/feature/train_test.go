package feature_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/train"
	"github.com/quantscope/quantscope/internal/lab"
)

// trained is every number of the Train view, but for the run before.
func trained(s *seen) string {
	t := *s.Train
	t.Earlier, t.Mistakes, t.Settings, t.Calibration = nil, nil, train.Settings{}, ""
	return fmt.Sprint(t)
}

func TestTrainingUndoesReplaysAndMoves(t *testing.T) {
	mock, options := newMockGPU()
	b := openWith(t, options, "view=train bits=2 gradient=ste backend=cpu")
	early := trained(b.do("train 4"))
	late := trained(b.do("backend cuda", "train 3", "observe off", "train 5"))
	if got := trained(open(t, "view=train bits=2 gradient=ste").do("train 7", "observe off", "train 2", "train 3")); got != late {
		t.Errorf("the same steps, split otherwise, give\n%s\nnot\n%s", got, late)
	}
	if frozen := b.do().Train.FrozenAt; !frozen.Set || frozen.Value != 7 {
		t.Errorf("frozen at %v, want 7", frozen)
	}
	if s := b.do("bits 3"); s.Train.Steps != 0 || s.Train.Earlier == nil || !strings.Contains(s.Notice, "starts again") {
		t.Errorf("new bits leave %d steps, and the notice %q", s.Train.Steps, s.Notice)
	}
	if trained(b.do("undo")) != late || trained(b.do("undo", "undo", "undo")) != early {
		t.Error("undo does not bring the run back")
	}
	if b.Close(); mock.live != 0 {
		t.Errorf("%d buffers leaked", mock.live)
	}
}

func TestTrainingCarriesOnWhenTheGPUFails(t *testing.T) {
	mock, options := newMockGPU()
	b := openWith(t, options, "view=train bits=2 size=16 backend=cuda")
	b.do("train 2")
	mock.limit = 1000
	if got, want := b.do("train 2"), open(t, "view=train bits=2").do("train 4"); trained(got) != trained(want) || got.Backend != "cpu" {
		t.Errorf("on %s the run is\n%s\nwant\n%s", got.Backend, trained(got), trained(want))
	}
}

func TestModelSize(t *testing.T) {
	const weights, biases = 64*64 + 32*64 + 10*32, 4 * (64 + 32 + 10)
	for settings, want := range map[string]float64{
		"fake-quant=false":      4*weights + biases,
		"bits=8":                weights + biases + 5*4 + 3,
		"bits=4 symmetric=true": weights/2 + biases + 5*4,
		"bits=2 symmetric=true layer-3-bits=8 axis=0 activations=false": (weights-320)/4 + 320 + 2*biases,
		"format=nf4": weights/2 + weights/64*4 + biases,
	} {
		open(t, settings).expect("model-bytes", want, 0)
	}
}

// A knob is shown as unused just if it changes nothing.
func TestUnusedKnobsOfTheNetwork(t *testing.T) {
	changes := []string{
		"data laplace", "bits 4", "qmax 5", "symmetric on", "reduce-range on", "axis 0", "observer mse", "averaging 0.5", "percentile 90",
		"observe off", "fake-quant off", "grad-factor 0", "optimizer sgd", "learning-rate 0.1", "zero-point-rate 3", "reduction sum",
		"weight-rate 0.5", "layer-2-bits 5", "activations off", "train-rate 0.1",
	}
	bases := []string{"gradient=ste observer=percentile", "gradient=learnable observer=mse", "format=mxfp4",
		"gradient=lsq activations=false layer-1-bits=3 layer-2-bits=3 layer-3-bits=3"}
	if testing.Short() {
		bases = bases[:1]
	}
	for _, base := range bases {
		b := open(t, "view=train bits=3 "+base)
		start, before := b.Checkpoint(), b.do("train 2")
		for _, change := range changes {
			setting, _ := feature.All.Setting(strings.Fields(change)[0])
			if err := b.Restore(t.Context(), start); err != nil {
				t.Fatal(err)
			}
			after := b.do(change, "train 2")
			if reason := before.Unused(setting); setting.Text(after.whole.State) != setting.Text(before.whole.State) && (reason != "") != (trained(after) == trained(before)) {
				t.Errorf("%s: %s is unused because %q, and that is not so", base, change, reason)
			}
		}
	}
}

func TestAwkwardKnobsOfTheNetwork(t *testing.T) {
	for _, settings := range []string{
		"learning-rate=1e30 zero-point-rate=1e30 train-rate=1 optimizer=sgd", "float-zero-point=true group=5 observer=minmax",
		"qmin=-1 qmax=1 symmetric=true gradient=lsq", "observer=fused gradient=ste axis=1", "observer=histogram gradient=ste",
		"bits=16 gradient=learnable-2020", "format=nvfp4", "symmetric=true reduce-range=true",
	} {
		if s := open(t, "view=train "+settings).do("train 3"); s.Insight == "" || math.IsNaN(s.Train.QAT.Loss) || s.Train.Steps != 3 {
			t.Errorf("%s: step %d has the loss %v: %s", settings, s.Train.Steps, s.Train.QAT.Loss, s.Insight)
		}
	}
	for _, settings := range []string{"data=[[[1,2]]] axis=2", "symmetric=true reduce-range=true layer-2-bits=2"} {
		b := open(t, "view=train "+settings)
		var usage *lab.UsageError
		if err := b.try("train"); !errors.As(err, &usage) || !strings.Contains(b.do().Insight, "cannot be quantized") || !math.IsNaN(b.metric("ptq-accuracy")) {
			t.Errorf("%s: %v; %s", settings, err, b.do().Insight)
		}
	}
}

func TestTheTrainViewChecksTheAxisAgainstTheWeights(t *testing.T) {
	const inputs, outputs = 64, 10 // of the first layer, and of the last
	axis, _ := feature.All.Setting("axis")
	b := open(t, "view=train data=[[[[1,2]]]]")
	for _, command := range []string{"axis 2", "axis -3"} {
		if err := b.try(command); err == nil || !strings.Contains(err.Error(), "the network's weights have no axis") {
			t.Errorf("%s: %v", command, err)
		}
	}
	for _, c := range []struct {
		command, shown string
		site, scales   int
	}{
		{"turn axis +", "0", 5, outputs}, {"turn axis +", "1", 1, inputs}, {"turn axis +", "none", 1, 1}, {"undo", "1", 1, inputs},
	} {
		if s := b.do(c.command); axis.Show(s.whole.State) != c.shown || len(s.Train.PTQ.Params[c.site].Scale) != c.scales {
			t.Fatalf("after %s: axis %s, with %d scales", c.command, axis.Show(s.whole.State), len(s.Train.PTQ.Params[c.site].Scale))
		}
	}
	for _, err := range []error{b.try("data [1,2,3]"), open(t, "view=train data=[1,2,3]").try("axis 1")} {
		if err == nil || !strings.Contains(err.Error(), "shared with the other views, whose tensor has no axis 1") {
			t.Errorf("axis 1 with a vector: %v", err)
		}
	}
}

func TestAPinnedRunOutlastsLaterOnes(t *testing.T) {
	b := open(t, "bits=2")
	if s := b.do("pin", "view train"); s.Pinned != nil {
		t.Errorf("the Train view compares with the tensor's pin, %s", s.Pinned.Label)
	}
	first := b.do("train 3")
	later := b.do("pin", "train 2", "bits 3", "train", "bits 8")
	for _, metric := range feature.All.Metrics {
		if got, ok := metric.Pinned(later.whole); ok != (metric.View == train.View) || ok && got != metric.Of(first.whole) {
			t.Errorf("the pin has %s = %v, %v; it was %v", metric.Name, got, ok, metric.Of(first.whole))
		}
	}
	if s := replayed(t, b.Trail()).do(); s.Pinned == nil || s.Pinned.Charts.(*train.Charts).Steps != 3 {
		t.Errorf("a replay has the pin %+v", s.Pinned)
	}
	if b.do("unpin").Pinned != nil || b.do("view quantize").Pinned == nil {
		t.Error("unpin did not drop the run's pin alone")
	}
}

func TestEachPinIsDroppedInItsOwnView(t *testing.T) {
	b := open(t, "bits=4")
	if b.do("pin", "view train"); b.try("unpin") == nil || b.do("view quantize").Pinned == nil {
		t.Error("unpin in the Train view drops the other views' pin")
	}
}

func TestAPollDoesNotWaitForTheFloatNetwork(t *testing.T) {
	b := open(t, "view=train seed=2")
	s, err := b.see(b.Poll(t.Context()))
	if err != nil || !s.Working || s.Train.Unavailable == "" {
		t.Fatalf("the first poll: %v, %+v", err, s.Train)
	}
	want := trained(b.do())
	if s, err = b.see(b.Poll(t.Context())); err != nil || s.Working || trained(s) != want {
		t.Errorf("a later poll: %v, working %v", err, s.Working)
	}
}

func TestTheNetworksTensorsAreData(t *testing.T) {
	b := open(t, "data=net-weights-3 bits=3 observer=minmax")
	if s := b.do(); !slices.Equal(s.Input.Shape, []int{10, 32}) || s.Result.SQNR != b.do("view train").Train.PTQ.Measured[5].SQNR {
		t.Errorf("the last weights have the shape %v and %v dB, unlike those in the Train view", s.Input.Shape, s.Result.SQNR)
	}
	first, second := b.do("view observe", "data net-input-2").Input, b.do("stream").Input
	if !slices.Equal(first.Shape, []int{64, 64}) || first.Slices != 22 || first.Range.Lo != 0 || first.Range == second.Range {
		t.Errorf("the activations stream as %+v and then %+v", first, second)
	}
}

func TestRandomTraining(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	knobs := strings.Fields(`bits layer-1-bits layer-3-bits symmetric signed reduce-range float-zero-point qmin qmax axis group format
		observer averaging observe fake-quant gradient optimizer learning-rate activations train-rate backend scale`)
	commands := []string{"train", "train 2", "train 3", "train 4", "restart-training", "undo", "redo", "learn", "format int"}
	mock, options := newMockGPU()
	b := openWith(t, options, "view=train bits=3 size=256")
	for step := range 120 {
		command := commands[random.IntN(len(commands))]
		if step%2 == 0 {
			command = "turn " + knobs[random.IntN(len(knobs))] + " " + []string{"+", "-"}[random.IntN(2)]
		}
		var usage *lab.UsageError
		if err := b.try(command); err != nil && !errors.As(err, &usage) || strings.Contains(b.Notice(), "GPU failed") {
			t.Fatalf("%v, then %s: %v %s", b.Trail().Actions, command, err, b.Notice())
		}
		if step%30 == 29 {
			if got, want := trained(replayed(t, b.Trail()).do()), trained(b.do()); got != want {
				t.Fatalf("replaying %v gives\n%s\nwant\n%s", b.Trail().Actions, got, want)
			}
		}
	}
	if b.Close(); mock.live != 0 {
		t.Errorf("%d buffers leaked", mock.live)
	}
}

func replayed(t *testing.T, trail lab.Trail) bench {
	l, err := feature.All.Open(t.Context(), lab.Options{}, trail.Settings...)
	for _, a := range trail.Actions {
		if err == nil {
			_, err = l.Apply(t.Context(), a)
		}
	}
	if err != nil {
		t.Fatalf("replaying %v: %v", trail.Actions, err)
	}
	t.Cleanup(l.Close)
	return bench{l, t}
}

func BenchmarkTurningTheNetworksObserver(b *testing.B) {
	l := open(b, "view=train bits=2 observer=percentile")
	l.do()
	for i := 0; b.Loop(); i++ {
		l.do(fmt.Sprint("percentile ", 99+1/float64(i+2))) // nothing is remembered for it
	}
}

func TestUndoInTheTrainViewSpeaksOfTheNetwork(t *testing.T) {
	b := open(t, "view=train bits=2")
	b.do("train 3", "pin", "bits 3", "scale 0.5")
	for _, step := range [][2]string{
		{"undo", "Undone."},
		{"undo", "Undone. Now bits 2, the network is at step 3."},
		{"undo", "Undone. Now no run is pinned."},
		{"redo", "Redone. Now the pin is 2 bits, learnable at step 3."},
		{"redo", "Redone. Now bits 3, the network is at step 0."},
	} {
		if got := b.do(step[0]).Notice; got != step[1] {
			t.Errorf("%s says %q, want %q", step[0], got, step[1])
		}
	}
}

func TestAQuotedMetricHasItsUnitOnce(t *testing.T) {
	for _, c := range []struct {
		name       string
		value      float64
		rest, want string
	}{
		{"float-accuracy", 351.0 / 360, ".", "97.5 %"},
		{"ptq-drop", 9.0 / 360, " of it", "2.5 points"},
		{"ptq-drop", 9.0 / 360, " points", "2.5"},
		{"model-bytes", 2870, ".", "2,870 bytes"},
		{"model-bytes", 2870, "\nbytes.", "2,870"},
		{"model-bytes", math.NaN(), "", "none"},
		{"compression", 8, " smaller", "8 times"},
		{"compression", 8, "× smaller", "8"},
		{"bits-per-value", 4, "-bit codes", "4"},
		{"half-life", 1, "", "1 batch"},
	} {
		metric, err := feature.All.Metric(c.name)
		if got := metric.Quote(c.value, c.rest); err != nil || got != c.want {
			t.Errorf("{%s}%s gives %q, want %q: %v", c.name, c.rest, got, c.want, err)
		}
	}
}
