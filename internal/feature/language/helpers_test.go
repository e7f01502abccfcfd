package language_test

import (
	"math"
	"testing"

	"github.com/quantscope/quantscope/internal/feature/featuretest"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

const (
	fixtures = "../../nn/pretrained/testdata/"
	// brief keeps a test quick.
	brief = "view=language bits=4 context=32 windows=2 new-tokens=12 sensitivity=off "
)

type bench = featuretest.Bench[seen]

func open(t testing.TB, d *quant.Device, settings string, more ...lab.Assignment) bench {
	t.Helper()
	return featuretest.Open(t, see, d, "size=64 "+settings, more...)
}

type seen struct {
	*lab.Snapshot
	*language.Charts
}

func see(s *lab.Snapshot) seen {
	charts, _ := s.Charts.(*language.Charts)
	return seen{s, charts}
}

func (s seen) metric(name string) float64 { return featuretest.Metric(s.Snapshot, name) }

func near(t testing.TB, what string, got, want, relative float64) {
	t.Helper()
	if !(math.Abs(got-want) <= relative*math.Abs(want)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func check(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}
