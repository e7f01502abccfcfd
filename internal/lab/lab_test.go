package lab_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// counter is a whole feature, of which the lab knows nothing.
type counter struct{ step, total int }

func counting(fail func(*lab.State) error) *lab.Catalog {
	return lab.NewCatalog(lab.Feature{
		State: &counter{},
		Settings: lab.InSection("Counting", lab.NumberSetting(lab.Setting{Name: "step", Min: 1, Max: 9, Default: "2"},
			lab.ByAdding(1, 3), func(s *lab.State) *int { return &lab.Part[counter](s).step })),
		Verbs: []lab.Verb{{Name: "count", Apply: func(_ *lab.Env, s *lab.State, _ lab.Action) error {
			c := lab.Part[counter](s)
			c.total += c.step
			return fail(s)
		}}},
		Metrics: []lab.Metric{lab.NewMetric("sum", "total", "total", lab.Whole, "", func(total int) float64 { return float64(total) })},
		Views: []lab.View{{Name: "sum", Measure: func(_ *lab.Env, s *lab.Snapshot) error {
			s.Charts = lab.Part[counter](s.State).total * s.Bits
			return nil
		}}},
	})
}

func run(t *testing.T, c *lab.Catalog, l *lab.Lab, command string) (total float64, failure error) {
	t.Helper()
	a, err := c.ParseCommand(command)
	if err != nil {
		t.Fatal(err)
	}
	_, failure = l.Apply(t.Context(), a)
	s, err := l.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return c.Metrics[0].Of(s), failure
}

func TestAFeatureGetsCommandsUndoAndATrail(t *testing.T) {
	c := counting(func(*lab.State) error { return nil })
	l, err := c.Open(t.Context(), lab.Options{}, lab.Assignment{Name: "bits", Value: "2"})
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		command string
		want    float64
	}{{"count", 4}, {"turn step ++", 4}, {"count", 14}, {"bits 4", 28}, {"undo", 14}, {"undo", 4}, {"redo", 14}} {
		if got, err := run(t, c, l, step.command); got != step.want || err != nil {
			t.Fatalf("%s: %v, %v; want %v", step.command, got, err, step.want)
		}
	}
	if got, want := fmt.Sprint(l.Trail().Actions), "[count step 5 count]"; got != want {
		t.Errorf("the trail is %s, want %s", got, want)
	}
}

func TestOnlyADevicesOwnErrorMovesTheLabToTheCPU(t *testing.T) {
	gpu := (*quant.Device)(compute.NewDevice(compute.KernelsOf(quant.CPU())))
	for failure, moves := range map[error]bool{
		errors.New("the file is gone"):                                     false,
		fmt.Errorf("counting: %w", &device.Error{Err: errors.New("lost")}): true,
	} {
		c := counting(func(s *lab.State) error { return map[bool]error{true: failure}[s.Device == gpu] })
		l, err := c.Open(t.Context(), lab.Options{OpenGPU: func() (*quant.Device, error) { return gpu, nil }})
		if err != nil {
			t.Fatal(err)
		}
		total, err := run(t, c, l, "count")
		if want := map[bool]float64{true: 16}[moves]; (l.State().Device != gpu) != moves || (err == nil) != moves || total != want {
			t.Errorf("%v: on %v with the total %v, and the error %v", failure, l.State().Backend, total, err)
		}
	}
}
