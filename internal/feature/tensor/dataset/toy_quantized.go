package dataset

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// QuantizedToyModel names the toy model as a GGUF file. As in llama.cpp's recipes,
// most matrices have four bits, the head has more, and the rest stays in float.
const QuantizedToyModel = "toy-model-q4"

var le = binary.LittleEndian

// quantizedToyFile is frozen with the toy model.
var quantizedToyFile = sync.OnceValues(func() ([]byte, error) {
	const version, alignment = 3, 32
	floats, err := toyFile()
	if err != nil {
		return nil, err
	}
	original, err := tensorfile.Decode(floats, ToyModel)
	if err != nil {
		return nil, err
	}
	aligned := func(b []byte) []byte { return append(b, make([]byte, -len(b)&(alignment-1))...) }
	var data []byte
	header := le.AppendUint32([]byte("GGUF"), version)
	header = le.AppendUint64(le.AppendUint64(header, uint64(len(toyTensors))), 0) // and no metadata
	for _, t := range toyTensors {
		values, err := original.Read(nil, t.name)
		if err != nil {
			return nil, err
		}
		header = le.AppendUint32(append(le.AppendUint64(header, uint64(len(t.name))), t.name...), uint32(len(t.shape)))
		for _, size := range slices.Backward(t.shape) {
			header = le.AppendUint64(header, uint64(size))
		}
		kind, stored := encodeToy(tensorfile.Info{Name: t.name, Shape: t.shape}, values)
		header, data = le.AppendUint64(le.AppendUint32(header, kind), uint64(len(data))), aligned(append(data, stored...))
	}
	return append(aligned(header), data...), nil
})

// encodeToy returns GGUF's number for a tensor's type, and its bytes.
func encodeToy(t tensorfile.Info, values []float32) (kind uint32, stored []byte) {
	const f32, f16, q4, q8, blockLen = 0, 1, 2, 8, 32
	switch {
	case len(t.Shape) == 1:
		for _, value := range values {
			stored = le.AppendUint32(stored, math.Float32bits(value))
		}
		return f32, stored
	case t.Shape[len(t.Shape)-1]%blockLen != 0:
		for _, value := range values {
			stored = appendHalf(stored, value)
		}
		return f16, stored
	case t.Name == "head.weight":
		for x := range slices.Chunk(values, blockLen) {
			block := formula.CodecOf(device.Q8).Encode(x, 1)
			stored = append(appendHalf(stored, block.Scale), block.Codes[:blockLen]...)
		}
		return q8, stored
	}
	for x := range slices.Chunk(values, blockLen) {
		block := formula.CodecOf(device.Q4).Encode(x, 1)
		stored = appendHalf(stored, block.Scale)
		for i := range blockLen / 2 {
			stored = append(stored, block.Codes[i]|block.Codes[i+blockLen/2]<<4)
		}
	}
	return q4, stored
}

func appendHalf(dst []byte, value float32) []byte {
	_, _, code, _ := formula.Float16.Nearest(value)
	return le.AppendUint16(dst, uint16(code))
}
