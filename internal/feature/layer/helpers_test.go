package layer_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/layer"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

type bench struct {
	*lab.Lab
	t testing.TB
}

// open takes settings such as "bits=4 axis=0", and then others whose values may have spaces.
func open(t testing.TB, d *quant.Device, settings string, more ...lab.Assignment) bench {
	t.Helper()
	options, all := lab.Options{KeepBackend: true}, []lab.Assignment{{Name: "view", Value: layer.View}}
	if d != quant.CPU() {
		options.OpenGPU, settings = func() (*quant.Device, error) { return d, nil }, "backend=cuda "+settings
	}
	for field := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(field, "=")
		all = append(all, lab.Assignment{Name: name, Value: value})
	}
	l, err := feature.All.Open(t.Context(), options, append(all, more...)...)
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

type seen struct {
	*lab.Snapshot
	*layer.Charts
}

func (b bench) see(commands []string, look func() (*lab.Snapshot, error)) seen {
	b.t.Helper()
	for _, command := range commands {
		if err := b.try(command); err != nil {
			b.t.Fatalf("%s: %v", command, err)
		}
	}
	s, err := look()
	if err != nil {
		b.t.Fatal(err)
	}
	charts, _ := s.Charts.(*layer.Charts)
	return seen{s, charts}
}

// do returns what a script sees after the commands.
func (b bench) do(commands ...string) seen {
	b.t.Helper()
	return b.see(commands, func() (*lab.Snapshot, error) { return b.Snapshot(b.t.Context()) })
}

// poll returns what a live screen does.
func (b bench) poll(commands ...string) seen {
	b.t.Helper()
	return b.see(commands, func() (*lab.Snapshot, error) { return b.Poll(b.t.Context()) })
}

func (b bench) settle() seen {
	b.t.Helper()
	for {
		if s := b.poll(); !s.Working {
			return s
		}
		time.Sleep(time.Millisecond)
	}
}

func (s seen) metric(name string) float64 {
	m, err := feature.All.Metric(name)
	if err != nil {
		panic(err)
	}
	return m.Of(s.Snapshot)
}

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
