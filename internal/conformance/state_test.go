package conformance

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

var statesFolder = flag.String("states", "", "keep the saved states in this folder, for PyTorch to load")

func pyTorchState(name string) []byte {
	return must(testdata.ReadFile("testdata/states/" + name + ".safetensors"))
}

func (b bench) saved(m *quant.FakeQuantize) []byte {
	var file bytes.Buffer
	b.ok(m.SaveState(&file))
	return file.Bytes()
}

func (r recording) batch(b bench, i int) *quant.Tensor {
	n := size(r.Shape)
	return b.tensor(r.get("x")[i*n:(i+1)*n], r.Shape...)
}

func (r recording) scaleTolerance() float64 {
	return map[quant.Method]float64{quant.Fused: 2e-6}[r.config().Method]
}

func TestPyTorchStatesLoad(t *testing.T) {
	eachRecording(t, "states", func(b bench, r recording) {
		m := b.module(r.config())
		b.ok(m.LoadState(bytes.NewReader(pyTorchState(r.Name))))
		if s := b.state(m); s.Observe != (r.Seen == 0) || !s.FakeQuant {
			b.errorf("the switches are %v and %v", s.Observe, s.FakeQuant)
		}
		b.same("the loaded scale", b.params(m).Scale, must(must(tensorfile.Decode(pyTorchState(r.Name), r.Name)).Read(nil, "scale")))
		b.ok(m.SetObserve(true))
		b.forward(m.Forward, r.batch(b, 2))
		b.near("the next scale", b.params(m).Scale, r.get("scale"), r.scaleTolerance())
	})
}

// Our file holds what PyTorch's does. record_operators.py --check-states goes
// on to load it in PyTorch.
func TestSavedStates(t *testing.T) {
	eachRecording(t, "states", func(b bench, r recording) {
		m := b.module(r.config())
		for i := range r.Seen {
			b.forward(m.Forward, r.batch(b, i))
		}
		b.ok(m.SetObserve(r.Seen == 0))
		ours, theirs := must(tensorfile.Decode(b.saved(m), "ours")), must(tensorfile.Decode(pyTorchState(r.Name), "theirs"))
		if len(ours.Tensors()) != len(theirs.Tensors()) {
			b.errorf("we save %v, and PyTorch %v", ours.Tensors(), theirs.Tensors())
		}
		for _, want := range theirs.Tensors() {
			got, err := ours.Find(want.Name)
			b.ok(err)
			if got.DType != want.DType || !slices.Equal(got.Shape, want.Shape) {
				b.errorf("we save %v, and PyTorch %v", got, want)
			}
			b.near(want.Name, must(ours.Read(nil, want.Name)), must(theirs.Read(nil, want.Name)), r.scaleTolerance())
		}
		if *statesFolder != "" {
			b.ok(os.WriteFile(filepath.Join(*statesFolder, r.Name+".safetensors"), b.saved(m), 0o600))
		}
	})
}

func TestStateFilesKeepEveryObserver(t *testing.T) {
	eachDevice(t, func(b bench) {
		first, second := sample(device.Outliers, 1, 900, 1), sample(device.Bimodal, 2, 900, 0.2)
		copy(first, repeated(nan, 300)) // a channel that has seen nothing
		for _, config := range everyObserver(quant.Signed(4)) {
			for _, batch := range [][]float32{first, repeated(nan, 900), repeated(0, 900)} {
				b.with([]any{config, batch[899]}, func(b bench) {
					m, loaded := b.module(config), b.module(config)
					b.forward(m.Forward, b.tensor(batch, 3, 300))
					b.ok(loaded.LoadState(bytes.NewReader(b.saved(m))))
					want, _ := b.forward(m.Forward, b.tensor(second, 3, 300))
					y, _ := b.forward(loaded.Forward, b.tensor(second, 3, 300))
					b.same("y", y, want)
				})
			}
		}
	})
}

func TestBadStatesLeaveTheModuleAlone(t *testing.T) {
	good := pyTorchState("activation-2")
	// edited returns a good state with one tensor replaced, or left out if nil.
	edited := func(name string, values []float32, metadata map[string]string) []byte {
		file := must(tensorfile.Decode(good, "good"))
		var arrays []tensorfile.Array
		for _, info := range file.Tensors() {
			data := must(file.Read(nil, info.Name))
			if info.Name == name {
				data = values
			}
			if data != nil {
				arrays = append(arrays, tensorfile.Array{Name: info.Name, Shape: []int{len(data)}, Data: data})
			}
		}
		var out bytes.Buffer
		if err := tensorfile.WriteSafetensors(&out, arrays, metadata); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	cases := []struct {
		cause string
		file  []byte
	}{
		{"the state", good[:len(good)-3]},
		{"the state", nil},
		{"lacks zero_point", edited("zero_point", nil, nil)},
		{"scale -1", edited("scale", []float32{-1}, nil)},
		{"scale", edited("scale", []float32{}, nil)},
		{"200 is outside the grid 0…127", edited("zero_point", []float32{200}, nil)},
		{"NaN", edited("activation_post_process.min_val", []float32{nan}, nil)},
		{"2 minima but 1 maxima", edited("activation_post_process.min_val", []float32{-1, -2}, nil)},
		{"observer_enabled", edited("observer_enabled", []float32{}, nil)},
		{`version "2"`, edited("", nil, map[string]string{"quantscope.state": "2"})},
		{"damaged", edited("", nil, map[string]string{"quantscope.log_counts": "/////w8B"})},
		{"per tensor", pyTorchState("per-channel-weight-2")},
	}
	eachDevice(t, func(b bench) {
		m := b.module(must(quant.Preset("activation")))
		b.forward(m.Forward, b.tensor([]float32{-1, 2}))
		before := b.saved(m)
		for _, c := range cases {
			b.refused(m.LoadState(bytes.NewReader(c.file)), c.cause)
			if !bytes.Equal(b.saved(m), before) {
				b.errorf("the module changed after %q", c.cause)
			}
		}
		b.refused(b.module(must(quant.Preset("histogram"))).LoadState(bytes.NewReader(good)), "counts", "histogram")
	})
}
