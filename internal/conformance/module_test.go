package conformance

import (
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

func (b bench) state(m *quant.FakeQuantize) quant.State {
	b.t.Helper()
	s, err := m.State()
	b.ok(err)
	return s
}

// play runs one step of a recorded stream.
func (b bench) play(m *quant.FakeQuantize, r recording, step int) (y, mask []float32) {
	b.ok(m.SetObserve(r.Switches[step][0] == 1))
	b.ok(m.SetFakeQuant(r.Switches[step][1] == 1))
	return b.forward(m.Forward, b.tensor(r.step("x", step), r.Shape...))
}

func (b bench) matchesStep(m *quant.FakeQuantize, r recording, step int, y, mask []float32) {
	b.t.Helper()
	s := b.state(m)
	b.near("min", s.Observer.Min, r.step("min", step), 0)
	b.near("max", s.Observer.Max, r.step("max", step), 0)
	b.same("scale", s.Scale, r.step("scale", step))
	b.near("zero point", s.ZeroPoint, r.step("zero_point", step), 0)
	b.near("y", y, r.step("y", step), r.outputTolerance())
	b.same("mask", mask, r.step("mask", step))
}

func TestModuleMatchesPyTorch(t *testing.T) {
	eachRecording(t, "modules", func(b bench, r recording) {
		m, o := b.module(r.config()), b.observer(r.config())
		for step, switches := range r.Switches {
			b.with(step, func(b bench) {
				y, mask := b.play(m, r, step)
				b.matchesStep(m, r, step, y, mask)
				if switches[0] == 1 {
					b.ok(o.Observe(b.tensor(r.step("x", step), r.Shape...)))
				}
				b.sameParams(b.params(o), b.params(m))
			})
		}
	})
}

// The fused operator on any axis is the operator on axis 0 of the transpose.
func TestFusedOnAnyAxis(t *testing.T) {
	const rows, columns = 7, 45
	transposed := func(x []float32) []float32 {
		out := make([]float32, len(x))
		for i, v := range x {
			out[i%columns*rows+i/columns] = v
		}
		return out
	}
	eachDevice(t, func(b bench) {
		config := quant.ObserverConfig{Method: quant.Fused, Grid: quant.Signed(4), Granularity: quant.PerChannel(-1), Averaging: 0.2}
		last := b.module(config)
		config.Granularity = quant.PerChannel(0)
		first := b.module(config)
		for seed := range uint64(3) {
			x := sample(device.Laplace, seed, rows*columns, 2)
			y, mask := b.forward(last.Forward, b.tensor(x, rows, columns))
			wantY, wantMask := b.forward(first.Forward, b.tensor(transposed(x), columns, rows))
			b.same("y", transposed(y), wantY)
			b.same("mask", transposed(mask), wantMask)
		}
	})
}

func TestSwitchesBeforeTheFirstBatch(t *testing.T) {
	eachDevice(t, func(b bench) {
		x := b.tensor([]float32{-1.4, 0.6, 300, nan}, 2, 2)
		for _, config := range everyObserver(quant.Unsigned(8)) {
			b.with(config, func(b bench) {
				m := b.module(config)
				b.ok(m.SetObserve(false))
				y, mask := b.forward(m.Forward, x)
				b.same("y at scale 1", y, []float32{0, 1, 255, 0})
				b.same("mask at scale 1", mask, []float32{0, 1, 0, 0})

				b.ok(m.SetFakeQuant(false))
				y, mask = b.forward(m.Forward, x)
				b.same("y with both off", y, b.values(x))
				b.same("mask with both off", mask, repeated(1, 4))
				b.ok(m.Forward(x, nil, x))
				if s := b.state(m); s.Observe || s.FakeQuant || slices.ContainsFunc(s.Observer.Min, func(v float32) bool { return v != inf }) {
					b.errorf("the state is %+v, want nothing seen and both switches off", s)
				}
			})
		}
	})
}

func TestFakeQuantOffSetsALargeMask(t *testing.T) {
	eachDevice(t, func(b bench) {
		m, x := b.module(must(quant.Preset("weight"))), sample(device.Gaussian, 1, 20001, 1)
		b.ok(m.SetFakeQuant(false))
		y, mask := b.forward(m.Forward, b.tensor(x))
		b.same("y", y, x)
		b.same("mask", mask, repeated(1, len(x)))
	})
}

// A stream that moves to the CPU and back goes on as if it had stayed.
func TestStateCarriesAcrossDevices(t *testing.T) {
	eachDevice(t, func(b bench) {
		for _, config := range everyObserver(quant.Signed(4)) {
			b.with(config, func(b bench) {
				stayed, state := b.module(config), quant.State{Observe: true, FakeQuant: true}
				for step, place := range []bench{b, b.onCPU(), b} {
					x := sample(device.HeavyTailed, uint64(step), 300, float32(step+1))
					moved := place.module(config)
					b.ok(moved.SetState(state))
					y, _ := place.forward(moved.Forward, place.tensor(x, 3, 100))
					want, _ := b.forward(stayed.Forward, b.tensor(x, 3, 100))
					b.same("y", y, want)
					state = b.state(moved)
				}
			})
		}
	})
}
