package cudabackend

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/quantscope/quantscope/internal/compute/device"
)

var errClosed = errors.New("the device is closed")

// gpu implements device.Kernels.
//
// Each method runs between enter and leave. In between, the first step to fail
// sets err and the later ones do nothing, so a method reads as a list of steps.
type gpu struct {
	info            device.Info
	multiprocessors int

	mu        sync.Mutex
	driver    driver
	err       error
	closed    bool
	live      map[uint64]allocation // every one, for Close
	spare     []device.Buffer       // small ones that were freed, for the next of their size
	modules   map[source]module
	functions map[kernel]function
	args      arguments
	stream    stream // where launches go

	// Scratch memory grows to the largest need so far, and is then reused.
	partials, results device.Buffer
	staging           []uint64
	logCounter        *device.LogCounter
	logPlaces         *logPlaces // apart, since cgo refuses memory that lies beside pointers
	streams           []stream   // of the pipeline
	pinned            []byte
}

func open(d driver) (*gpu, error) {
	report, ordinal, err := probe(d)
	if err != nil {
		return nil, err
	}
	card := report.GPUs[ordinal]
	multiprocessors, err := d.multiprocessors(ordinal)
	if err == nil {
		err = d.retain(ordinal)
	}
	if err != nil {
		return nil, &device.Error{Err: fmt.Errorf("cannot open %s: %w", card.Name, err)}
	}
	return &gpu{
		info: device.Info{
			Backend: "cuda",
			Name:    card.Name,
			Detail: fmt.Sprintf("CUDA %s driver, compute capability %d.%d, %s",
				report.Driver, card.ComputeMajor, card.ComputeMinor, report.Binding),
			Memory: card.Memory,
		},
		multiprocessors: multiprocessors,
		driver:          d,
		live:            map[uint64]allocation{},
		modules:         map[source]module{},
		functions:       map[kernel]function{},
	}, nil
}

// enter binds the context to this goroutine's OS thread, and keeps the goroutine
// on that thread until leave.
func (g *gpu) enter() *gpu {
	g.mu.Lock()
	runtime.LockOSThread()
	g.err = errClosed
	if !g.closed {
		g.err = g.driver.bind()
	}
	return g
}

func (g *gpu) leave(err *error) {
	if g.err != nil {
		*err = &device.Error{Err: fmt.Errorf("%s: %w", g.info.Name, g.err)}
	}
	runtime.UnlockOSThread()
	g.mu.Unlock()
}

func (g *gpu) Info() device.Info { return g.info }

func (g *gpu) Wait() (err error) {
	defer g.enter().leave(&err)
	if g.err == nil {
		g.err = g.driver.synchronize()
	}
	return nil
}

// Close frees everything itself, because others may share the primary context.
func (g *gpu) Close() (err error) {
	defer g.enter().leave(&err)
	if g.closed {
		g.err = nil
		return nil
	}
	errs := []error{g.err, g.driver.synchronize()}
	for addr := range g.live {
		errs = append(errs, g.driver.free(addr))
	}
	for _, m := range g.modules {
		errs = append(errs, g.driver.unload(m))
	}
	for _, s := range g.streams {
		errs = append(errs, g.driver.destroyStream(s))
	}
	if g.pinned != nil {
		errs = append(errs, g.driver.freePinned(g.pinned))
	}
	// After a fault every call repeats it, so the first says it all.
	g.err = cmp.Or(append(errs, g.driver.release())...)
	g.closed = true
	g.live, g.modules, g.functions, g.staging, g.logCounter = nil, nil, nil, nil, nil
	g.spare, g.streams, g.pinned = nil, nil, nil
	return nil
}
