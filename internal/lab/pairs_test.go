package lab_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/quantscope/quantscope/internal/lab"
)

// valuesOf returns every word of a setting but its default, or a few of its numbers.
func valuesOf(s lab.Setting) []string {
	numbers := map[string][]string{
		"data": {"post-relu", "[0]", "[[1,NaN],[3e38,-2]]"}, "size": {"1", "77"}, "seed": {"2"}, "bits": {"2", "16"},
		"scale": {"1.2e-38", "0.5", "1e33"}, "zero-point": {"-3", "1", "2.5"}, "qmin": {"-1", "0"}, "qmax": {"0", "1", "300"},
		"axis": {"0", "-1", "5"}, "group": {"1", "5", "9999"}, "averaging": {"1"}, "percentile": {"1", "100"}, "race": {"all"},
		"grad-factor": {"0", "auto"}, "learning-rate": {"1e30"}, "zero-point-rate": {"1e30"}, "index": {"50"}, "channel": {"1"},
		"value": {"nan", "0.5"}, "zoom": {"1e12"}, "center": {"-3e38"},
	}
	if values, ok := numbers[s.Name]; ok {
		return values
	}
	var values []string
	for _, word := range s.Choices {
		if s.Kind == lab.Choice && word != s.Default && word != "train" && word != "model" {
			values = append(values, word)
		}
	}
	if s.Kind == lab.Switch {
		values = []string{fmt.Sprint(s.Default != "true")}
	}
	return values
}

func TestEveryPairOfSettingsWorksOrIsRefusedWithAReason(t *testing.T) {
	settings := lab.AllSettings()
	mock, options := newMockGPU()
	options.KeepBackend = true
	for i, first := range settings {
		for _, second := range settings[i+1:] {
			for _, a := range valuesOf(first) {
				for _, b := range valuesOf(second) {
					pair := assignments(fmt.Sprintf("size=96 bits=4 view=observe %s=%s %s=%s", first.Name, a, second.Name, b))
					var usage *lab.UsageError
					if err := tryPair(options, pair); err != nil && !errors.As(err, &usage) {
						t.Errorf("%v: %v", pair, err)
					}
				}
			}
		}
	}
	if mock.live != 0 {
		t.Errorf("%d buffers leaked", mock.live)
	}
}

func tryPair(options lab.Options, pair []lab.Assignment) error {
	l, err := lab.New(context.Background(), options, pair...)
	if err != nil {
		return err
	}
	defer l.Close()
	if _, err := l.Apply(context.Background(), lab.Action{Verb: lab.Stream}); err != nil {
		return err
	}
	s, err := l.Snapshot(context.Background())
	if err != nil {
		return errors.New("accepted, but: " + err.Error())
	}
	if s.Result.Finite > 0 && math.IsNaN(s.Result.MSE) || s.Notice != "" && s.DeviceBackend == "cpu" && s.Backend != "cpu" {
		return fmt.Errorf("the MSE is %v, with the notice %q", s.Result.MSE, s.Notice)
	}
	_, err = l.Apply(context.Background(), lab.Action{Verb: lab.Learn})
	return err
}
