// Package featuretest drives a lab in the tests of a view whose work runs in the background.
package featuretest

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// Bench takes typed commands, and fails the test on any error. See makes a snapshot into what the test reads.
type Bench[S any] struct {
	*lab.Lab
	T   testing.TB
	See func(*lab.Snapshot) S
}

// Open takes settings such as "bits=4 axis=0", and then others whose values may have spaces.
func Open[S any](t testing.TB, see func(*lab.Snapshot) S, d *quant.Device, settings string, more ...lab.Assignment) Bench[S] {
	t.Helper()
	options := lab.Options{KeepBackend: true}
	if d != quant.CPU() {
		options.OpenGPU, settings = func() (*quant.Device, error) { return d, nil }, "backend=cuda "+settings
	}
	l, err := feature.All.Open(t.Context(), options, append(Assignments(settings), more...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	return Bench[S]{l, t, see}
}

// Assignments reads "bits=4 symmetric=true".
func Assignments(text string) (all []lab.Assignment) {
	for field := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(field, "=")
		all = append(all, lab.Assignment{Name: name, Value: value})
	}
	return all
}

// Try returns a command's error.
func (b Bench[S]) Try(command string) error {
	a, err := feature.All.ParseCommand(command)
	if err == nil {
		_, err = b.Apply(b.T.Context(), a)
	}
	return err
}

// Run carries out commands, and takes no snapshot.
func (b Bench[S]) Run(commands ...string) {
	b.T.Helper()
	for _, command := range commands {
		if err := b.Try(command); err != nil {
			b.T.Fatalf("%s: %v", command, err)
		}
	}
}

// Metric returns one by its name.
func Metric(s *lab.Snapshot, name string) float64 {
	m, err := feature.All.Metric(name)
	if err != nil {
		panic(err)
	}
	return m.Of(s)
}

// Do returns what a script sees after the commands.
func (b Bench[S]) Do(commands ...string) S {
	b.T.Helper()
	return b.See(b.look(commands, b.Snapshot))
}

// Live returns what a live screen sees after them.
func (b Bench[S]) Live(commands ...string) S {
	b.T.Helper()
	return b.See(b.look(commands, b.Poll))
}

// Settle polls until the work is done.
func (b Bench[S]) Settle() S {
	b.T.Helper()
	for ; ; time.Sleep(time.Millisecond) {
		if s := b.look(nil, b.Poll); !s.Working {
			return b.See(s)
		}
	}
}

func (b Bench[S]) look(commands []string, snapshot func(context.Context) (*lab.Snapshot, error)) *lab.Snapshot {
	b.T.Helper()
	b.Run(commands...)
	s, err := snapshot(b.T.Context())
	if err != nil {
		b.T.Fatal(err)
	}
	return s
}
