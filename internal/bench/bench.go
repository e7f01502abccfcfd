// Package bench times the operators on any device, beside a plain copy.
package bench

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/hostmem"
	"github.com/quantscope/quantscope/internal/stopwatch"
	"github.com/quantscope/quantscope/quant"
)

// Trial is one operator at one size.
type Trial struct {
	operator *operator
	size     int
}

// Plan lists the trials for a backend by size, each size's copy first. With
// size 0 it takes the usual sizes, and with no names every operator.
func Plan(backend string, size int, names []string) []Trial {
	least, most := size, size
	if size == 0 {
		least, most = sweepColumns<<10, sweepColumns<<23
	}
	var trials []Trial
	for n := least; n > 0 && n <= most; n *= 2 {
		var wanted []Trial
		for i := range operators {
			o := &operators[i]
			if (len(names) == 0 || slices.Contains(names, o.name)) && (size > 0 || usual(backend, o.name, n)) {
				wanted = append(wanted, Trial{o, n})
			}
		}
		if len(wanted) > 0 && wanted[0].operator.name != copyName {
			trials = append(trials, Trial{&operators[0], n})
		}
		trials = append(trials, wanted...)
	}
	return trials
}

// usual gives every operator one size that a cache can hold and one that it cannot.
func usual(backend, name string, size int) bool {
	large := 1 << 28
	if backend == "cpu" {
		large = 1 << 25
	}
	return size == 1<<20 || size == large || name == copyName || name == "per-channel" || name == "fused" && size == 1<<15
}

// Result is what a trial measured.
type Result struct {
	Operator string `json:"operator"`
	Values   int    `json:"values"`
	Shape    []int  `json:"shape"`
	// Microseconds is the median time of a call and its wait.
	Microseconds     float64 `json:"microseconds"`
	BestMicroseconds float64 `json:"best_microseconds"`
	Calls            int     `json:"calls"`
	// Bytes are those that the operator must read and write, not those it does.
	Bytes       int     `json:"bytes"`
	GBPerSecond float64 `json:"gb_per_second"`
	// CopyShare is GBPerSecond over that of a copy of the same size.
	CopyShare float64 `json:"copy_share"`
}

// Skipped is a trial that did not fit in memory.
type Skipped struct {
	Operator string `json:"operator"`
	Values   int    `json:"values"`
	Reason   string `json:"reason"`
}

// Runner runs the trials of a plan, in order.
type Runner struct {
	Device *quant.Device
	// Budget is how long to go on calling an operator, after minCalls.
	Budget time.Duration

	copyGBPerSecond float64
}

const minCalls, maxCalls = 5, 1001

// Run measures one trial, or says why it is skipped.
func (r *Runner) Run(t Trial) (Result, *Skipped, error) {
	result, err := r.measure(t)
	if errors.Is(err, quant.ErrOutOfMemory) {
		return result, &Skipped{t.operator.name, t.size, err.Error()}, nil
	}
	if err != nil {
		err = fmt.Errorf("%s on %d values: %w", t.operator.name, t.size, err)
	}
	return result, nil, err
}

func (r *Runner) measure(t Trial) (Result, error) {
	if err := r.fits(t.size); err != nil {
		return Result{}, err
	}
	rig := &rig{device: r.Device, shape: shapeOf(t.size, t.operator.columns)}
	defer rig.free()
	call := t.operator.prepare(rig)
	if rig.err != nil {
		return Result{}, rig.err
	}
	times, err := r.time(call)
	if err != nil {
		return Result{}, err
	}
	result := Result{
		Operator: t.operator.name, Values: rig.len(), Shape: rig.shape, Calls: len(times),
		Microseconds: microseconds(times[len(times)/2]), BestMicroseconds: microseconds(times[0]),
		Bytes: int(t.operator.bytes * float64(rig.len())),
	}
	result.GBPerSecond = float64(result.Bytes) / result.Microseconds / 1e3
	if t.operator.name == copyName {
		r.copyGBPerSecond = result.GBPerSecond
	}
	if r.copyGBPerSecond > 0 {
		result.CopyShare = result.GBPerSecond / r.copyGBPerSecond
	}
	return result, nil
}

// fits asks for room for the hungriest operator. The host lends pages that it
// does not have, so there the allocations one by one would not tell.
func (r *Runner) fits(size int) error {
	const mostBytes = 13
	need, info := mostBytes*int64(size), compute.KernelsOf(r.Device).Info()
	if info.Backend == "cpu" {
		if err := hostmem.Check(need); err != nil {
			return fmt.Errorf("%w: %w", quant.ErrOutOfMemory, err)
		}
	} else if info.Memory > 0 && need > info.Memory {
		return fmt.Errorf("%w: %.1f GiB are needed and the device has %.1f GiB",
			quant.ErrOutOfMemory, float64(need)/(1<<30), float64(info.Memory)/(1<<30))
	}
	return nil
}

// time returns the sorted times of the calls. It leaves out the first two, which
// load kernels and touch fresh memory.
func (r *Runner) time(call func() error) ([]time.Duration, error) {
	const warmUps = 2
	times := make([]time.Duration, 0, warmUps+maxCalls)
	for spent := time.Duration(0); len(times) < warmUps+minCalls || spent < r.Budget && len(times) < cap(times); {
		start := stopwatch.Start()
		if err := errors.Join(call(), r.Device.Wait()); err != nil {
			return nil, err
		}
		took := max(start.Elapsed(), 1)
		if times = append(times, took); len(times) > warmUps {
			spent += took
		}
	}
	times = times[warmUps:]
	slices.Sort(times)
	return times, nil
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// shapeOf makes whole rows of at most size values, or with no columns a vector.
func shapeOf(size, columns int) []int {
	if columns == 0 {
		return []int{size}
	}
	columns = min(columns, size)
	return []int{size / columns, columns}
}
