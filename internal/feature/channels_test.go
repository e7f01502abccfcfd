package feature_test

import (
	"math"
	"strings"
	"testing"
)

func TestGroupsThatCutAcrossChannelsAreMeasured(t *testing.T) {
	// One nf4 block with the scale 8: ±8 are exact, and 0.125 becomes 0.
	exact, oneLost := math.Inf(1), 10*math.Log10((64+0.125*0.125)/(0.125*0.125))
	for axis, c := range map[string]struct {
		sqnr  []float64
		wiped int
	}{
		"0": {[]float64{exact, oneLost, 0}, 1},
		"1": {[]float64{10 * math.Log10((128+0.125*0.125)/(0.125*0.125)), 10 * math.Log10((64+2*0.125*0.125)/(2*0.125*0.125))}, 0},
	} {
		charts := open(t, "view=channels format=nf4 data=[[8,-8],[8,0.125],[0.125,0.125]] axis="+axis).do().Channels
		for _, scheme := range charts.Schemes {
			if len(scheme.SQNR) != len(c.sqnr) {
				t.Fatalf("axis %s: %s has the channels %v", axis, scheme.Label, scheme.SQNR)
			}
		}
		got := charts.Schemes[charts.Current]
		for i, want := range c.sqnr {
			if got.SQNR[i] != want && !(math.Abs(got.SQNR[i]-want) < 1e-9) || got.Wiped != c.wiped {
				t.Errorf("axis %s: %v with %d wiped, want %v", axis, got.SQNR, got.Wiped, c)
			}
		}
	}
}

func TestTheChannelsSentenceNamesTheSchemeInForce(t *testing.T) {
	for choice, name := range map[string]string{
		"int4": "one scale for all", "int4/channel": "a scale for each channel", "int4/g32": "groups of 32", "int3/g64": "groups of 64",
		"fp8-e4m3": "fp8-e4m3 and one scale for all", "fp8-e5m2/g32": "fp8-e5m2 and groups of 32", "nf4": "nf4", "mxfp4": "mxfp4", "nvfp4": "nvfp4",
	} {
		b := open(t, "data=toy-model:mlp.down.weight view=channels")
		b.do("use " + choice)
		s := b.do("view model")
		want := "With " + name + ", the median channel has " + inDecibels(s.Model.Selection().Median)
		if got := b.do("view channels").Insight; !strings.HasPrefix(got, want) {
			t.Errorf("%s: %q does not start with %q", choice, got, want)
		}
	}
}
