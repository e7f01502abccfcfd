// Package hostmem tells whether a large allocation will fit, because Go cannot
// recover from one that does not.
package hostmem

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"
)

const (
	// Smaller allocations are not worth a look at the system.
	checkedFrom = 16 << 20
	// fallbackLimit applies where the system does not say what it has.
	fallbackLimit = 64 << 30
)

// memory is the bytes that this process may use. It is zero where that is unknown.
type memory struct {
	total, free, freeWithSwap int64
	// limit names what allows less than the machine has free, if anything does.
	limit string
}

func (m memory) check(size int64) error {
	if m.total == 0 {
		m.free = fallbackLimit
	}
	switch {
	case size <= m.free:
		return nil
	case m.limit != "":
		return fmt.Errorf("%s are needed, and %s leaves %s", amount(size), m.limit, amount(m.free))
	}
	return fmt.Errorf("%s are needed and %s are free", amount(size), amount(m.free))
}

func amount(size int64) string {
	if size < 1<<30 {
		return fmt.Sprintf("%d MiB", size>>20)
	}
	return fmt.Sprintf("%.1f GiB", float64(size)/(1<<30))
}

// Check returns an error if size more bytes would not fit in memory.
func Check(size int64) error {
	if size < checkedFrom || ask().check(size) == nil {
		return nil
	}
	debug.FreeOSMemory()
	return ask().check(size)
}

// allocating keeps two readers from counting on the same free bytes.
var allocating sync.Mutex

// Floats returns n zeros, or an error if the system would end the process for them. They may go to swap.
func Floats(n int) ([]float32, error) {
	size := 4 * int64(n)
	if size < checkedFrom {
		return make([]float32, n), nil
	}
	allocating.Lock()
	defer allocating.Unlock()
	m := ask()
	if size > m.freeWithSwap {
		debug.FreeOSMemory()
		m = ask()
	}
	m.free = m.freeWithSwap
	if err := m.check(size); err != nil {
		return nil, err
	}
	values := make([]float32, n)
	if m.limit != "" {
		clear(values) // a cgroup counts only the pages that were written
	}
	return values, nil
}

// Total returns the bytes of memory that this process may use, or 0 if unknown.
// The system is asked once, since every frame names the device.
func Total() int64 { return total() }

var total = sync.OnceValue(func() int64 { return ask().total })

// CollectEarly has the garbage collector keep within the process's limit, if it
// has one. Left alone, it lets the heap grow to twice what is in use.
func CollectEarly() {
	if m := ask(); m.limit != "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(m.free, 4*checkedFrom))
	}
}

// CollectOften is for work on so many bytes of long-lived arrays, beside which the
// collector would let garbage grow as large. It lasts until restore is called.
func CollectOften(bytes int64) (restore func()) {
	if bytes <= 4*checkedFrom {
		return func() {}
	}
	usual := debug.SetGCPercent(2)
	return func() { debug.SetGCPercent(usual) }
}
