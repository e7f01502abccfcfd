package feature_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
)

func TestANumericSettingsValueIsWhatItShows(t *testing.T) {
	for _, settings := range []string{"", "scale=24576.3 value=0.1 group=8", "axis=0 channel=3 float-zero-point=true qmax=9", "format=nf4", "data=toy-model"} {
		s := open(t, settings).State()
		for _, setting := range feature.All.Settings {
			if setting.Kind != lab.Integer && setting.Kind != lab.Number && setting.Kind != lab.Numbers {
				continue
			}
			shown, err := strconv.ParseFloat(setting.Show(s), 64)
			if got := setting.Value(s); err == nil && got != shown || err != nil && !math.IsNaN(got) {
				t.Errorf("%q: %s is %v, and shows %s", settings, setting.Name, got, setting.Show(s))
			}
		}
	}
}

func TestARacerCountsAsAnObserverInUse(t *testing.T) {
	percentile, _ := feature.All.Setting("percentile")
	for settings, want := range map[string]string{
		"race=all view=model": "",
		"race=all format=nf4": "the format nf4 has its own levels and scales",
		"race=minmax":         "the observer moving-average has no use for it",
	} {
		if got := open(t, settings).State().Unused(percentile); got != want {
			t.Errorf("%s: %q, want %q", settings, got, want)
		}
	}
}

func TestTheTrainViewTellsOfTheObserverOnlyForNewData(t *testing.T) {
	b := open(t, "view=train")
	for _, c := range []struct {
		command string
		tells   bool
	}{{"data laplace", true}, {"observer minmax", false}} {
		if err := b.try(c.command); err != nil || strings.Contains(b.Notice(), "starts again") != c.tells {
			t.Errorf("%s: %v, notice %q", c.command, err, b.Notice())
		}
	}
}

func TestAWrongAxisSpeaksOfSlicesOnlyWhenTheyArrive(t *testing.T) {
	if err := open(t, "data=net-input-2").try("axis 2"); err == nil || strings.Contains(err.Error(), "slice") {
		t.Errorf("turning the axis: %v", err)
	}
	if err := open(t, "data=[[1,2],[3,4]] axis=1").try("slices on"); err == nil || !strings.Contains(err.Error(), "within one slice") {
		t.Errorf("slicing: %v", err)
	}
}

func TestAViewChecksItsOwnMetrics(t *testing.T) {
	for _, view := range feature.All.Views {
		for _, check := range view.Checks {
			if metric, err := feature.All.Metric(check.Metric); err != nil || metric.View != view.Name {
				t.Errorf("%s checks %s, of the view %q: %v", view.Name, check.Metric, metric.View, err)
			}
		}
	}
}
