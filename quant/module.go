package quant

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

// FakeQuantize is PyTorch's module of that name: an observer, the parameters
// it has chosen, and two switches, both on at first.
//
// With the method [Fused] it is PyTorch's FusedMovingAvgObsFakeQuantize. A
// forward pass is then one operator, whose state and switches live on the
// device, and the host waits for none of its stages.
type FakeQuantize struct {
	observer           *Observer
	quantizer          *Quantizer
	sized              bool // the quantizer has as many sets as the batches
	observe, fakeQuant bool
	switches           *compute.Memory // for the fused operator: their copy on the device, then two that are off
}

// NewFakeQuantize returns a module that has seen nothing.
func (d *Device) NewFakeQuantize(config ObserverConfig) (*FakeQuantize, error) {
	observer, err := d.NewObserver(config)
	if err != nil {
		return nil, err
	}
	m := &FakeQuantize{observer: observer}
	if m.switches, err = d.base().Allocate(16); err == nil {
		err = m.SetState(State{Observe: true, FakeQuant: true})
	}
	return unlessFailed(m, err)
}

// Free releases the module's memory.
func (m *FakeQuantize) Free() {
	if m == nil {
		return
	}
	m.observer.Free()
	m.quantizer.Free()
	m.switches.Free()
}

// SetObserve says whether forward passes update the observer.
func (m *FakeQuantize) SetObserve(on bool) error { return m.setSwitches(on, m.fakeQuant) }

// SetFakeQuant says whether forward passes quantize, or return their input.
func (m *FakeQuantize) SetFakeQuant(on bool) error { return m.setSwitches(m.observe, on) }

func (m *FakeQuantize) setSwitches(observe, fakeQuant bool) error {
	if m.switches.Freed {
		return compute.FreedError("the module")
	}
	m.observe, m.fakeQuant = observe, fakeQuant
	return upload(m.observer.device, m.switches.Buffer, []int32{formula.OneIf[int32](observe), formula.OneIf[int32](fakeQuant), 0, 0})
}

// Forward observes x and fake-quantizes it, as the switches say. y may be x,
// and mask may be nil. [Mask.Backward] is the backward pass.
func (m *FakeQuantize) Forward(y *Tensor, mask *Mask, x *Tensor) error {
	if err := m.prepare(y, mask, x); err != nil || x.Len() == 0 {
		return err
	}
	forward, err := m.quantizer.forward(y, mask, x)
	if err != nil {
		return err
	}
	o := m.observer
	fused := device.Fused{Forward: forward, Tracking: o.tracking(), Symmetric: o.config.Symmetric, Switches: m.switches.Column(0, 2)}
	if o.config.Method == Fused {
		return o.device.kernels().Fused(fused)
	}
	if m.observe {
		if err := o.Observe(x); err != nil {
			return err
		}
		if err := o.choose(m.quantizer); err != nil {
			return err
		}
	}
	if m.fakeQuant {
		return o.device.kernels().FakeQuantize(forward)
	}
	// With both switches off, the fused operator copies x and sets the whole mask.
	fused.Kind, fused.Switches = device.Affine, m.switches.Column(1, 2)
	return o.device.kernels().Fused(fused)
}

// prepare checks a forward pass, and gives each of the first batch's sets a scale.
func (m *FakeQuantize) prepare(y *Tensor, mask *Mask, x *Tensor) error {
	if m.switches.Freed {
		return compute.FreedError("the module")
	}
	if err := x.base().On("the input", m.observer.device.base(), "the module"); err != nil {
		return err
	}
	if err := checkOutputs(y, mask, x); err != nil {
		return err
	}
	if m.sized {
		if _, err := compute.Bind(m.quantizer, x); err != nil {
			return err
		}
	}
	if _, err := m.observer.prepare(x); err != nil || m.sized || x.Len() == 0 {
		return err
	}
	q, err := m.observer.device.NewQuantizer(m.observer.initialParams())
	if err != nil {
		return err
	}
	m.quantizer.Free()
	m.quantizer, m.sized = q, true
	return nil
}

// Params returns the parameters of the latest forward pass.
func (m *FakeQuantize) Params() (Params, error) { return m.quantizer.Params() }

// State is a host copy of a [FakeQuantize] module.
type State struct {
	Observer ObserverState
	// Scale and ZeroPoint hold one value a set, or are nil for 1 and 0.
	Scale, ZeroPoint   []float32
	Observe, FakeQuant bool
}

// State returns a copy of the module's state.
func (m *FakeQuantize) State() (State, error) {
	p, err := m.Params()
	if err != nil {
		return State{}, err
	}
	observer, err := m.observer.State()
	return State{Observer: observer, Scale: p.Scale, ZeroPoint: p.ZeroPoint, Observe: m.observe, FakeQuant: m.fakeQuant}, err
}

// SetState replaces the module's state, which may come from another device. A
// state that does not suit the configuration leaves the module unchanged.
func (m *FakeQuantize) SetState(s State) error {
	if m.switches.Freed {
		return compute.FreedError("the module")
	}
	if err := s.Observer.check(&m.observer.config); err != nil {
		return err
	}
	p := m.observer.initialParams()
	p.Scale = []float32{1}
	if s.Scale != nil {
		p.Scale, p.ZeroPoint = s.Scale, s.ZeroPoint
	}
	// PyTorch keeps a single 1 and 0 until a per-channel module first observes.
	sized := !slices.Equal(p.Scale, []float32{1}) || p.zeroPoint(0) != 0
	if ranges := len(s.Observer.Min); sized && ranges > 0 && ranges != len(p.Scale) {
		return fmt.Errorf("the state has %d ranges but %d scales", ranges, len(p.Scale))
	}
	q, err := m.observer.device.NewQuantizer(p)
	if err != nil {
		return err
	}
	if err := m.observer.SetState(s.Observer); err != nil {
		q.Free()
		return err
	}
	m.quantizer.Free()
	m.quantizer, m.sized = q, sized
	return m.setSwitches(s.Observe, s.FakeQuant)
}
