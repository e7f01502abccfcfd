package dataset

import (
	"bytes"
	"strings"
	"sync"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/synth"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// ToyModel names a built-in checkpoint. It is synthetic: seeded draws, shaped to
// show the faults that trained weights have.
const ToyModel = "toy-model"

// toyTensors is frozen with the sources: stored scenarios depend on it.
var toyTensors = []struct {
	name         string
	shape        []int
	source       device.Source
	gain, offset float32
	outlier      float32 // in units of the gain; 0 for none
}{
	{name: "embed.weight", shape: []int{96, 256}, source: device.Uniform, gain: 0.125},
	{name: "conv.weight", shape: []int{32, 64, 3}, source: device.UnevenChannels, gain: 0.125},
	{name: "conv.bias", shape: []int{32}, source: device.Gaussian, gain: 0.25},
	{name: "norm.weight", shape: []int{256}, source: device.Gaussian, gain: 0.125, offset: 1},
	{name: "attn.qkv.weight", shape: []int{96, 256}, source: device.Gaussian, gain: 0.03125},
	{name: "attn.out.weight", shape: []int{64, 256}, source: device.Laplace, gain: 0.03125},
	{name: "mlp.up.weight", shape: []int{64, 256}, source: device.HeavyTailed, gain: 0.03125},
	{name: "mlp.down.weight", shape: []int{64, 256}, source: device.Gaussian, gain: 0.03125, outlier: 500},
	{name: "head.weight", shape: []int{16, 256}, source: device.Gaussian, gain: 0.0625},
}

var toyFile = sync.OnceValues(func() ([]byte, error) {
	var arrays []tensorfile.Array
	for i, t := range toyTensors {
		values := make([]float32, device.Product(t.shape))
		synth.Fill(values, device.Recipe{Source: t.source, Key: synth.Key(1, uint64(i)), RowLen: device.Product(t.shape[1:]), Gain: t.gain, Offset: t.offset}, 0)
		if t.outlier != 0 {
			values[len(values)/3] = t.outlier * t.gain
		}
		arrays = append(arrays, tensorfile.Array{Name: t.name, Shape: t.shape, Data: values})
	}
	var file bytes.Buffer
	err := tensorfile.WriteSafetensors(&file, arrays, nil)
	return file.Bytes(), err
})

// builtInTensor reads a data setting as a built-in checkpoint, and perhaps one of its tensors.
func builtInTensor(spec string) (tensor string, ok bool) {
	name, tensor, _ := strings.Cut(spec, ":")
	return tensor, name == ToyModel || name == QuantizedToyModel || name == story.Name
}

// BuiltIns returns the sources and the checkpoints, to offer by their names and help.
func BuiltIns() []Source {
	return append(Sources(), Source{Name: ToyModel, Help: "A synthetic checkpoint of nine tensors."},
		Source{Name: QuantizedToyModel, Help: "Its quantized copy, a GGUF file."},
		Source{Name: story.Name, Help: "A small language model, trained on fairy tales."})
}

// IsBuiltIn reports whether a data setting names a built-in source or checkpoint.
func IsBuiltIn(spec string) bool {
	_, isCheckpoint := builtInTensor(spec)
	return IsSource(spec) || isCheckpoint
}

func openBuiltIn(spec string) (*tensorfile.File, error) {
	name, _, _ := strings.Cut(spec, ":")
	if name == story.Name {
		return story.Open()
	}
	file := toyFile
	if name == QuantizedToyModel {
		file = quantizedToyFile
	}
	data, err := file()
	if err != nil {
		return nil, err
	}
	return tensorfile.Decode(data, name)
}
