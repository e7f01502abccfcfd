package language_test

import (
	"math"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

const (
	fixtures = "../../nn/pretrained/testdata/"
	// brief keeps a test quick.
	brief = "view=language bits=4 context=32 windows=2 new-tokens=12 sensitivity=off "
)

type bench struct {
	*lab.Lab
	t testing.TB
}

// open takes settings such as "bits=4 axis=0".
func open(t testing.TB, d *quant.Device, settings string) bench {
	t.Helper()
	options, all := lab.Options{KeepBackend: true}, []lab.Assignment{{Name: "size", Value: "64"}}
	if d != quant.CPU() {
		options.OpenGPU, settings = func() (*quant.Device, error) { return d, nil }, "backend=cuda "+settings
	}
	for field := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(field, "=")
		all = append(all, lab.Assignment{Name: name, Value: value})
	}
	l, err := feature.All.Open(t.Context(), options, all...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	return bench{l, t}
}

func (b bench) try(command string) error {
	a, err := feature.All.ParseCommand(command)
	if err == nil {
		_, err = b.Apply(b.t.Context(), a)
	}
	return err
}

func (b bench) apply(commands ...string) {
	b.t.Helper()
	for _, command := range commands {
		if err := b.try(command); err != nil {
			b.t.Fatalf("%s: %v", command, err)
		}
	}
}

type seen struct {
	*lab.Snapshot
	*language.Charts
}

func (b bench) see(s *lab.Snapshot, err error) seen {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
	charts, _ := s.Charts.(*language.Charts)
	return seen{s, charts}
}

// do returns what a script sees after the commands.
func (b bench) do(commands ...string) seen {
	b.t.Helper()
	b.apply(commands...)
	return b.see(b.Snapshot(b.t.Context()))
}

// poll returns what a live screen does.
func (b bench) poll(commands ...string) seen {
	b.t.Helper()
	b.apply(commands...)
	return b.see(b.Poll(b.t.Context()))
}

func (s seen) metric(name string) float64 {
	m, err := feature.All.Metric(name)
	if err != nil {
		panic(err)
	}
	return m.Of(s.Snapshot)
}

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
