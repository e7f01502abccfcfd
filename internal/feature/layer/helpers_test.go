package layer_test

import (
	"math"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature/featuretest"
	"github.com/quantscope/quantscope/internal/feature/layer"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

type bench = featuretest.Bench[seen]

func open(t testing.TB, d *quant.Device, settings string, more ...lab.Assignment) bench {
	t.Helper()
	return featuretest.Open(t, see, d, "view=layer "+settings, more...)
}

type seen struct {
	*lab.Snapshot
	*layer.Charts
}

func see(s *lab.Snapshot) seen {
	charts, _ := s.Charts.(*layer.Charts)
	return seen{s, charts}
}

func (s seen) metric(name string) float64 { return featuretest.Metric(s.Snapshot, name) }

func near(t testing.TB, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func says(t testing.TB, s seen, want string) {
	t.Helper()
	if !strings.Contains(s.Insight, want) {
		t.Errorf("no %q in %q", want, s.Insight)
	}
}
