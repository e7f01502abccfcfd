package conformance

import (
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

//go:embed testdata
var testdata embed.FS

// recording is one case of a fixture: its settings, and a way to its tensors.
type recording struct {
	Name           string
	Shape          []int
	Axis           *int
	Group          int
	Qmin, Qmax     int
	Symmetric      bool
	FloatZeroPoint bool `json:"float_zero_point"`

	Preset, Method string
	Averaging      float32
	Percentile     float64
	Switches       [][2]int // observe and fake-quant, at each step
	Seen           int      // the batches before a state was saved

	Source device.Source
	Seed   uint64
	Stream [][2]float32 // each batch's gain and offset

	Rule, Format, DType string
	Factor              float64

	get func(name string) []float32
}

// eachRecording runs test on every case of a fixture, on every device.
func eachRecording(t *testing.T, fixture string, test func(b bench, r recording)) {
	data := must(testdata.ReadFile("testdata/" + fixture + ".safetensors"))
	file := must(tensorfile.Decode(data, fixture))
	var contents struct{ Cases []json.RawMessage }
	if err := json.Unmarshal([]byte(file.Metadata()["fixture"]), &contents); err != nil || len(contents.Cases) == 0 {
		t.Fatalf("%s has no cases: %v", fixture, err)
	}
	eachDevice(t, func(b bench) {
		for number, settings := range contents.Cases {
			r := recording{get: func(name string) []float32 { return must(file.Read(nil, fmt.Sprint(number, "/", name))) }}
			b.ok(json.Unmarshal(settings, &r))
			b.with(fmt.Sprintf("case %d %s", number, settings), func(b bench) { test(b, r) })
		}
	})
}

// step returns one of the rows in which a stream's tensors are stacked.
func (r recording) step(name string, step int) []float32 {
	all := r.get(name)
	size := len(all) / len(r.Switches)
	return all[step*size : (step+1)*size]
}

func (r recording) grid() quant.Grid { return quant.Grid{Min: r.Qmin, Max: r.Qmax} }

func (r recording) granularity() quant.Granularity {
	switch {
	case r.Axis != nil:
		return quant.PerChannel(*r.Axis)
	case r.Group > 0:
		return quant.PerGroup(r.Group)
	}
	return quant.PerTensor()
}

func (r recording) params() quant.Params {
	p := quant.Params{Grid: r.grid(), Granularity: r.granularity(), Scale: r.get("scale"), ZeroPoint: r.get("zero_point")}
	if r.FloatZeroPoint {
		p.Format = quant.IntFloatZeroPoint
	}
	return p
}

func (r recording) config() quant.ObserverConfig {
	if r.Preset != "" {
		return must(quant.Preset(r.Preset))
	}
	return quant.ObserverConfig{
		Method: named(quant.Methods(), r.Method), Grid: r.grid(), Granularity: r.granularity(),
		Symmetric: r.Symmetric, FloatZeroPoint: r.FloatZeroPoint, Averaging: r.Averaging, Percentile: r.Percentile,
	}
}

// outputTolerance is 0 but for a float zero point, where PyTorch's CPU kernel
// takes (q - z)*s in float64 and so rounds once where we round twice.
func (r recording) outputTolerance() float64 {
	if r.FloatZeroPoint {
		return 0x1p-22
	}
	return 0
}

func named[T fmt.Stringer](all []T, name string) T {
	return all[slices.IndexFunc(all, func(item T) bool { return item.String() == name })]
}
