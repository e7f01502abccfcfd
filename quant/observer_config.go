package quant

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/quantscope/quantscope/internal/compute/formula"
)

// The defaults of an [ObserverConfig].
const (
	DefaultAveraging  = 0.01
	DefaultPercentile = 99.99
)

// ObserverConfig describes an observer and the quantization that it serves.
type ObserverConfig struct {
	Method      Method
	Grid        Grid
	Granularity Granularity
	// Symmetric fixes the zero point at the grid's centre.
	Symmetric bool
	// FloatZeroPoint leaves the zero point unrounded, and the range unwidened.
	// As in PyTorch the range starts at the code 0, so it suits unsigned grids.
	FloatZeroPoint bool
	// Averaging is a batch's weight in a moving average, up to 1; 0 means 0.01.
	Averaging float32
	// Percentile is the share of values kept, in percent; 0 means 99.99.
	Percentile float64
}

// PresetNames returns the names that [Preset] knows.
func PresetNames() []string {
	return []string{"activation", "weight", "per-channel-weight", "histogram"}
}

// Preset returns the configuration of one of PyTorch's default fake quantizers.
func Preset(name string) (ObserverConfig, error) {
	switch name {
	case "activation":
		return ObserverConfig{Grid: Unsigned(8).Reduced()}, nil
	case "weight":
		return ObserverConfig{Grid: Signed(8), Symmetric: true}, nil
	case "per-channel-weight":
		return ObserverConfig{Grid: Signed(8), Symmetric: true, Granularity: PerChannel(0)}, nil
	case "histogram":
		return ObserverConfig{Method: Histogram, Grid: Unsigned(8).Reduced()}, nil
	}
	return ObserverConfig{}, fmt.Errorf("there is no preset %q; the presets are %v", name, PresetNames())
}

// Validate reports why no observer can be made from c, if so.
func (c ObserverConfig) Validate() error {
	switch {
	case !c.Method.known():
		return fmt.Errorf("there is no observer method number %d", c.Method)
	case !(c.Averaging >= 0 && c.Averaging <= 1):
		return fmt.Errorf("the averaging constant %v is outside 0 … 1", c.Averaging)
	case !(c.Percentile >= 0 && c.Percentile <= 100):
		return fmt.Errorf("the percentile %v is outside 0 … 100", c.Percentile)
	case c.FloatZeroPoint && c.Symmetric:
		return errors.New("a float zero point excludes symmetric, which fixes the zero point")
	case c.FloatZeroPoint && c.Method == Fused:
		return errors.New("a float zero point excludes the fused observer, which always rounds it")
	case c.Method.facts().perTensorOnly && c.Granularity != PerTensor():
		return fmt.Errorf("the %v observer works per tensor only, not %v", c.Method, c.Granularity)
	}
	return cmp.Or(c.Granularity.base().Check(), c.Grid.check(c.Symmetric))
}

// averaging returns the constant for track, in which 0 keeps the extremes.
func (c *ObserverConfig) averaging() float32 {
	if !c.Method.facts().averages {
		return 0
	}
	return cmp.Or(c.Averaging, DefaultAveraging)
}

func (c *ObserverConfig) format() Format {
	if c.FloatZeroPoint {
		return IntFloatZeroPoint
	}
	return Int
}

func (c *ObserverConfig) chooser() formula.Chooser {
	return formula.Chooser{Grid: formula.Grid(c.Grid), Symmetric: c.Symmetric, FloatZeroPoint: c.FloatZeroPoint, Fused: c.Method == Fused}
}
