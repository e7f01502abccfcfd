package plan

import "math"

// option is one format for one layer: its size in bits, and the KL that it is expected to add.
type option struct{ bits, harm float64 }

// allocate picks an option for each layer, within so many bits in all. From the
// smallest, it keeps taking the change that still fits and removes the most harm
// for each bit that it adds. An option that a layer cannot take has infinite bits.
func allocate(layers [][]option, limit float64) (picks []int, bits float64) {
	picks = make([]int, len(layers))
	for l, options := range layers {
		for i, o := range options {
			if now := options[picks[l]]; o.bits < now.bits || o.bits == now.bits && o.harm < now.harm {
				picks[l] = i
			}
		}
		bits += options[picks[l]].bits
	}
	for {
		layer, pick, best := -1, 0, 0.0
		for l, options := range layers {
			now := options[picks[l]]
			for i, o := range options {
				if gain := (now.harm - o.harm) / math.Max(o.bits-now.bits, 1); gain > best && bits+o.bits-now.bits <= limit {
					layer, pick, best = l, i, gain
				}
			}
		}
		if layer < 0 {
			return picks, bits
		}
		bits += layers[layer][pick].bits - layers[layer][picks[layer]].bits
		picks[layer] = pick
	}
}
