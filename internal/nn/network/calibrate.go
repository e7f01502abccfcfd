package network

import (
	"github.com/quantscope/quantscope/quant"
)

// calibrationBatches is the number of batches of training digits that an
// activation's observer sees.
const calibrationBatches = 8

// maxRemembered bounds each of a Calibrator's memories.
const maxRemembered = 256

// Calibrator quantizes a trained network on a device. It remembers its answers,
// on the host, and is not safe for concurrent use.
type Calibrator struct {
	Float  *Float
	Device *quant.Device

	calibrations map[siteSpec]calibration
	evaluations  map[Plan]Evaluation
}

type siteSpec struct {
	Site
	Spec
}

// calibration is what an observer made of a site.
type calibration struct {
	params quant.Params
	lo, hi []float32
}

func remembered[K comparable, V any](memory *map[K]V, key K, compute func() (V, error)) (V, error) {
	if value, ok := (*memory)[key]; ok {
		return value, nil
	}
	value, err := compute()
	if err != nil {
		return value, err
	}
	if *memory == nil || len(*memory) >= maxRemembered {
		*memory = map[K]V{}
	}
	(*memory)[key] = value
	return value, nil
}

// Quantize is post-training quantization: observers watch the float network,
// and their parameters are then used as they are.
func (c *Calibrator) Quantize(plan Plan) (Evaluation, error) {
	return remembered(&c.evaluations, plan, func() (Evaluation, error) {
		q := &quantizers{device: c.Device, plan: &plan}
		for site := range Sites {
			found, err := c.calibration(site, plan[site])
			if err != nil {
				return Evaluation{}, err
			}
			q.params[site] = found.params
		}
		return c.Float.evaluate(q, c.Float.parameters)
	})
}

func (c *Calibrator) calibration(site Site, spec Spec) (calibration, error) {
	if !spec.calibrated() {
		return calibration{}, nil
	}
	return remembered(&c.calibrations, siteSpec{site, spec}, func() (found calibration, err error) {
		observer, err := c.Device.NewObserver(spec.Observer)
		if err != nil {
			return found, err
		}
		defer observer.Free()
		for _, batch := range c.Float.calibrationBatches(site) {
			if err := withTensor(c.Device, batch, observer.Observe); err != nil {
				return found, err
			}
		}
		if found.lo, found.hi, err = observer.Range(); err != nil {
			return found, err
		}
		found.params, err = observer.Params()
		return found, err
	})
}

func (f *Float) calibrationBatches(site Site) []matrix {
	values, shape := f.Tensor(site)
	if site.IsWeights() {
		return []matrix{{values, shape[0], shape[1]}}
	}
	batches, size := make([]matrix, calibrationBatches), shape[1]*shape[2]
	for i := range batches {
		batches[i] = matrix{values[i*size:][:size], shape[1], shape[2]}
	}
	return batches
}

func withTensor(device *quant.Device, m matrix, use func(*quant.Tensor) error) error {
	x, err := device.TensorOf(m.values, m.rows, m.columns)
	if err != nil {
		return err
	}
	defer x.Free()
	return use(x)
}
