package cudabackend

import "github.com/quantscope/quantscope/internal/compute/device"

// Multipliers returns MatMul without its plan, once for each tiling.
func Multipliers(k device.Kernels) map[string]func(l device.Linear, splits int) error {
	g, all := k.(*gpu), map[string]func(device.Linear, int) error{}
	for _, t := range tilings {
		all["matmul"+t.suffix] = func(l device.Linear, splits int) (err error) {
			defer g.enter().leave(&err)
			g.multiply(&t, splits, g.linearArgs(&l))
			return nil
		}
	}
	return all
}
