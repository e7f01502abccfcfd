package feature_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
)

func TestResultByHand(t *testing.T) {
	// Outputs -2, 0, 0, 1 and 1: errors 0, 0, 0.25, 0.25 and 3.
	b := open(t, "data=[-2,0,0.25,0.75,4,NaN] bits=2 signed=true scale=1 zero-point=0 reduction=sum")
	for name, want := range map[string]float64{
		"mse": 9.125 / 5, "sqnr-db": 10 * math.Log10(20.625/9.125), "clipped": 0.2, "flushed": 0.2,
		"codes-used": 3, "non-finite": 1, "rounding-mse": 0.125 / 5, "clipping-mse": 9.0 / 5,
		"loss": 9.125, "grad-input": 0, "grad-scale": 2*0.125 - 6, "grad-zero-point": 6,
	} {
		b.expect(name, want, 1e-9)
	}
	want := []tensor.Spike{{Value: -2, Count: 1}, {Value: 0, Count: 2}, {Value: 1, Count: 2, Clipped: 1}}
	if got := b.do().Quantize.Output.Spikes; !slices.Equal(got, want) {
		t.Errorf("spikes %v, want %v", got, want)
	}
}

func TestTheErrorCurveMatchesTheMeasuredError(t *testing.T) {
	for _, data := range []string{"gaussian", "post-relu", "outliers", "bimodal"} {
		b := open(t, "size=65536 bits=4 data="+data)
		for range 5 {
			s := b.do("turn scale --")
			if curve := s.Quantize.Error.Current.MSE; math.Abs(curve/s.Result.MSE-1) > 0.02 {
				t.Errorf("%s at scale %v: the curve has %v and the result %v", data, s.Scale(), curve, s.Result.MSE)
			}
		}
	}
	// The least error of a signed 4-bit grid on a unit Gaussian.
	open(t, "size=262144 bits=4 symmetric=true").expect("best-scale", 0.339, 0.01)
}

func TestZoomedHistogramCountsEveryValue(t *testing.T) {
	h := open(t, "data=outliers zoom=16").do().Quantize.Input
	total := h.Below + h.Above
	for _, count := range h.Counts {
		total += count
	}
	if total != 4096 || h.Below == 0 || h.Above == 0 {
		t.Errorf("%d values, %d below and %d above", total, h.Below, h.Above)
	}
}

func TestDefaultLearningConverges(t *testing.T) {
	for _, settings := range []string{"", "optimizer=sgd", "gradient=lsq symmetric=true", "gradient=learnable-2020 symmetric=true", "scale=0.05 zero-point=2"} {
		b := open(t, "size=16384 bits=4 "+settings)
		b.do("learn 200")
		// The optimum is 19.3 dB; the 2020 rule settles beside it.
		if sqnr := b.metric("sqnr-db"); sqnr < 18.3 {
			t.Errorf("%s: %v dB after 200 steps", settings, sqnr)
		}
	}
}

func TestTheLatentWeightAveragesItsTarget(t *testing.T) {
	for _, rate := range []string{"0.01", "0.2"} {
		b := open(t, "weight-target=0.8 weight-rate="+rate)
		b.expect("upper-share", 0.8, 0.03)
		b.expect("flips", 2*0.2*100, 3)
	}
}

func TestInspect(t *testing.T) {
	b := open(t, "data=[0,0] scale=1 zero-point=1 value=0.5")
	b.expect("y", 0, 0)
	b.expect("code-adding-first", 2, 0)

	b = open(t, "data=[0,0,9] scale=1 zero-point=2")
	b.do("index 1", "assign 11.3")
	b.expect("code", 13, 0)
	b.expect("y", 11, 0)
	b.do("index 0", "find worst")
	b.expect("x", float64(float32(11.3)), 0)

	if s := open(t, "scale=0.1 zero-point=101 view=inspect").do("find tie"); !s.Inspect.NearTie || !s.Inspect.Alternatives[0].Differs {
		t.Errorf("no near-tie was found: %+v", s.Inspect.Alternatives)
	}
}

func TestChannels(t *testing.T) {
	b := open(t, "view=channels bits=4 symmetric=true data=[[7,-7],[0.1,0.2],[0,0]]")
	s := b.do("find worst-channel")
	c := s.Channels
	if c.Selected != 1 || c.Schemes[0].Wiped != 1 || c.Schemes[1].Wiped != 0 || c.Ranges[0] != (lab.Range{Lo: -7, Hi: 7}) {
		t.Errorf("%+v", c)
	}
	if got := b.do("axis 0").Result; got.MSE != c.Schemes[1].Result.MSE {
		t.Errorf("per channel gives the MSE %v, but the view promised %v", got.MSE, c.Schemes[1].Result.MSE)
	}
}

func TestInsightNamesTheCause(t *testing.T) {
	spiked := slices.Repeat([]float32{0.01, -0.02}, 500)
	spiked[7] = 50
	for settings, cause := range map[string]string{
		"bits=4 data=" + saveTensor(t, spiked, 1000):          "an outlier at 50 sets the scale",
		"bits=4 scale=0.1":                                    "Most of the error is clipping",
		"bits=4":                                              "A smaller scale",
		"bits=4 data=post-relu symmetric=true":                "one sign",
		"data=[NaN,NaN]":                                      "no finite value",
		"float-zero-point=true signed=true":                   "Try signed off",
		"bits=4 zero-point=0":                                 "Try moving the zero point",
		"data=[5,5,5] race=all view=observe":                  "level on this batch",
		"data=post-relu symmetric=true observer=fused":        "stays affine",
		"data=heavy-tailed bits=4 observe=false scale=100":    "Every value becomes 0: the step",
		"data=[1,2,2.3,-7,0.11] race=all bits=3 view=observe": "leads on this batch, with",
		"data=[1e-15,-2e-16,1e-17]":                           "scale is at least",
		"data=[0,0]":                                          "exactly on the grid",
	} {
		if insight := open(t, settings).do().Insight; !strings.Contains(insight, cause) {
			t.Errorf("%s: %q does not say %q", settings, insight, cause)
		}
	}
}

func TestALimitOfTheScaleIsNotBlamedOnTheGrid(t *testing.T) {
	for settings, cause := range map[string]string{
		"format=q8_0 data=[1e8,0.9e8,-1e8]":  "overflows",
		"format=q4_0 data=[1e6,0.5]":         "overflows",
		"format=q8_0 data=[1e-7,-0.9e-7]":    "underflows", // to 0
		"format=q8_0 data=[1e-5,-0.9e-5]":    "underflows", // 7.9e-8 to the least subnormal, 6e-8
		"format=q8_0 data=[1e-45]":           "underflows",
		"format=fp8-e4m3 data=[1e-38,2e-38]": "underflows",
		"data=[-3.4e38,1,2]":                 "caps its range",
	} {
		for _, view := range []string{"quantize", "observe", "inspect", "channels"} {
			if insight := open(t, settings+" view="+view).do().Insight; !strings.Contains(insight, cause) {
				t.Errorf("%s, %s: %q does not say %q", settings, view, insight, cause)
			}
		}
	}
	tinyBesideLarge := saveTensor(t, append(slices.Repeat([]float32{1, 0.3}, 16), 1e-9), 33)
	for _, settings := range []string{
		"format=q8_0 data=[8.3e6,1e6]", "format=q8_0 data=[0.005,0.001]", "format=q8_0 data=" + tinyBesideLarge, "format=q4_0", "data=[-1e30,1]",
	} {
		if limit := open(t, settings).do().Limit(); limit != "" {
			t.Errorf("%s: %s", settings, limit)
		}
	}
}

func TestLearningIsNotJudgedAcrossBatches(t *testing.T) {
	b := open(t, "bits=4 view=gradients")
	if before, after := b.do("learn 5").Insight, b.do("shift 5").Insight; !strings.Contains(before, "MSE") || strings.Contains(after, "MSE") {
		t.Errorf("%q, then %q", before, after)
	}
}

func TestALearnedZeroPointStaysOnTheGrid(t *testing.T) {
	b := open(t, "bits=4 data=post-relu")
	b.do("learn 100")
	b.expect("latent-zero-point", 0, 0.5)
}

func TestDivergenceIsNamed(t *testing.T) {
	if s := open(t, "bits=4 optimizer=sgd reduction=sum view=gradients").do("learn 5"); !strings.Contains(s.Insight, "diverged") {
		t.Error(s.Insight)
	}
}

func TestTheViewSettingOffersTheTableOfViews(t *testing.T) {
	var names []string
	for _, view := range feature.All.Views {
		names = append(names, view.Name)
	}
	if setting, err := feature.All.Setting("view"); err != nil || !slices.Equal(setting.Choices, names) {
		t.Errorf("the setting offers %v (%v), and the table has %v", setting.Choices, err, names)
	}
}
