package lm

import "github.com/quantscope/quantscope/internal/nn/transformer"

// LayersOfCopy returns the indices of the layers that count as quantized in a stored
// copy of a model: those in the blocks, and the embedding and the head if their size differs.
func LayersOfCopy(float, copied *transformer.Model) (indices []int) {
	for i, l := range float.Layers {
		if l.Block >= 0 || copied.Layers[i].Bytes != l.Bytes {
			indices = append(indices, i)
		}
	}
	return indices
}

// SizeOfCopy is [Recipe.Size] for a stored copy. The bits are those of the blocks' layers.
func SizeOfCopy(copied *transformer.Model) (bitsPerValue float64, bytes int64) {
	var stored, values float64
	for _, l := range copied.Layers {
		if l.Block >= 0 {
			stored, values = stored+float64(l.Bytes), values+float64(l.Len())
		}
	}
	return 8 * stored / values, copied.StoredBytes
}
