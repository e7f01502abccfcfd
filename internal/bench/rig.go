package bench

import (
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/synth"
	"github.com/quantscope/quantscope/quant"
)

// rig makes what one trial needs. After an error it makes nothing more.
type rig struct {
	device *quant.Device
	shape  []int
	owned  []interface{ Free() }
	err    error
}

func own[T interface{ Free() }](r *rig, create func() (T, error)) (thing T) {
	if r.err == nil {
		if thing, r.err = create(); r.err == nil {
			r.owned = append(r.owned, thing)
		}
	}
	return thing
}

func (r *rig) free() {
	for _, thing := range r.owned {
		thing.Free()
	}
}

func (r *rig) len() int { return device.Product(r.shape) }

func (r *rig) zeros() *quant.Tensor {
	return own(r, func() (*quant.Tensor, error) { return r.device.NewTensor(r.shape...) })
}

func (r *rig) mask() *quant.Mask {
	return own(r, func() (*quant.Mask, error) { return r.device.NewMask(r.shape...) })
}

func gaussian(seed int) device.Recipe {
	return device.Recipe{Source: device.Gaussian, Key: synth.Key(uint64(seed), 0), Gain: 1}
}

// random returns unit Gaussian values, different ones at each call.
func (r *rig) random() *quant.Tensor {
	x := r.zeros()
	if r.err == nil {
		r.err = compute.KernelsOf(r.device).Generate(compute.BufferOf(x), gaussian(len(r.owned)))
	}
	return x
}

// The integer trials use 8 bits, on which these clip about 1 % of the values.
const scale, zeroPoint = 0.02, 128

var grid = quant.Unsigned(8)

// quantizer returns the integer formats' fixed parameters, or those that another format fits to x.
func (r *rig) quantizer(x *quant.Tensor, format quant.Format, g quant.Granularity) *quant.Quantizer {
	return own(r, func() (*quant.Quantizer, error) {
		if !format.IsInt() {
			return r.device.Fit(x, format, g)
		}
		sets, err := g.Sets(r.shape)
		if err != nil {
			return nil, err
		}
		return r.device.NewQuantizer(quant.Params{
			Format: format, Grid: grid, Granularity: g,
			Scale: slices.Repeat([]float32{scale}, sets), ZeroPoint: slices.Repeat([]float32{zeroPoint}, sets),
		})
	})
}

func (r *rig) bound(x *quant.Tensor, format quant.Format, g quant.Granularity) (bound device.Quantizer) {
	if q := r.quantizer(x, format, g); r.err == nil {
		bound, r.err = compute.Bind(q, x)
	}
	return bound
}

func (r *rig) observer(method quant.Method, g quant.Granularity) *quant.Observer {
	return own(r, func() (*quant.Observer, error) {
		return r.device.NewObserver(quant.ObserverConfig{Method: method, Grid: grid, Granularity: g})
	})
}

func (r *rig) stored(x *quant.Tensor) *quant.Stored {
	return own(r, func() (*quant.Stored, error) {
		return quant.Quantize(x, quant.Encoding{DType: quant.QUInt8, Scale: []float32{scale}, ZeroPoint: []float32{zeroPoint}})
	})
}
