package dataset

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/synth"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/network"
)

// Source is a built-in stream of batches.
type Source struct {
	Name, Help string

	distribution device.Source
	drifts       bool
	// load, if set, makes the data on the host in place of a distribution. If
	// sliced, each index of its first axis is a batch.
	load func() (data lab.Batch, sliced bool, err error)
}

var sourceTable = []Source{
	{Name: "gaussian", distribution: device.Gaussian, Help: "The unit bell curve, like most weights."},
	{Name: "laplace", distribution: device.Laplace, Help: "A sharp peak and longer tails, with unit variance."},
	{Name: "uniform", distribution: device.Uniform, Help: "Flat from -1 to 1: the best case for an even grid."},
	{Name: "post-relu", distribution: device.PostReLU, Help: "Activations after a ReLU: half are exactly 0."},
	{Name: "heavy-tailed", distribution: device.HeavyTailed, Help: "Student's t with four degrees of freedom."},
	{Name: "outliers", distribution: device.Outliers, Help: "A bell curve with one value in 4,096 at 15 to 30."},
	{Name: "bimodal", distribution: device.Bimodal, Help: "Two peaks, at -2 and 2."},
	{Name: "drifting", distribution: device.Gaussian, drifts: true, Help: "A bell curve whose centre and width wander from batch to batch."},
	{Name: "uneven-channels", distribution: device.UnevenChannels, Help: "Rows whose spreads differ up to 224-fold."},
	{Name: "net-weights-1", load: fromNetwork(network.Weights(0)), Help: "The first layer's weights in the Train view's network, 64 by 64."},
	{Name: "net-weights-2", load: fromNetwork(network.Weights(1)), Help: "Its second layer's weights, 32 by 64."},
	{Name: "net-weights-3", load: fromNetwork(network.Weights(2)), Help: "Its last layer's weights, 10 by 32."},
	{Name: "net-input-2", load: fromNetwork(network.Input(1)), Help: "The activations that enter its second layer, for 64 digits a batch."},
	{Name: "net-input-3", load: fromNetwork(network.Input(2)), Help: "The activations that enter its last layer, for 64 digits a batch."},
}

// fromNetwork loads a tensor of the float network with the default seed.
func fromNetwork(site network.Site) func() (lab.Batch, bool, error) {
	return func() (lab.Batch, bool, error) {
		values, shape := network.Default().Tensor(site)
		return lab.Batch{Values: slices.Clone(values), Shape: shape}, !site.IsWeights(), nil
	}
}

// Sources returns the built-in sources.
func Sources() []Source { return slices.Clone(sourceTable) }

// SourceNames returns their names.
func SourceNames() []string {
	names := make([]string, len(sourceTable))
	for i, source := range sourceTable {
		names[i] = source.Name
	}
	return names
}

func findSource(name string) (Source, bool) {
	index := slices.IndexFunc(sourceTable, func(s Source) bool { return s.Name == name })
	if index < 0 {
		return Source{}, false
	}
	return sourceTable[index], true
}

// seededShape has up to 32 rows, as many as divide the size.
func seededShape(size int) []int {
	rows := min(size&-size, 32)
	if rows == 1 || rows == size {
		return []int{size}
	}
	return []int{rows, size / rows}
}

// recipe is frozen with the sources: stored scenarios depend on it.
func (source *Source) recipe(size, seed, batch int, heldOut bool) device.Recipe {
	stream := uint64(seed)
	if heldOut {
		stream = ^stream // no seed is this large
	}
	r := device.Recipe{Source: source.distribution, Key: synth.Key(stream, uint64(batch)), RowLen: (size + 31) / 32, Gain: 1}
	if shape := seededShape(size); len(shape) == 2 {
		r.RowLen = shape[1]
	}
	if source.drifts {
		r.Gain, r.Offset = 1+triangle(batch, 512)/2, 4*triangle(batch, 256)
	}
	return r
}

// triangle rises from 0 to 1, falls to -1 and returns, exactly: the period is
// a power of two.
func triangle(batch, period int) float32 {
	phase := float64((batch+period/4)%period) / float64(period)
	return float32(1 - math.Abs(4*phase-2))
}

// IsSource reports whether a data setting names a built-in source.
func IsSource(spec string) bool {
	_, ok := findSource(spec)
	return ok
}

// IsSeeded reports whether it names one that is drawn from a seed.
func IsSeeded(spec string) bool {
	source, ok := findSource(spec)
	return ok && source.load == nil
}
