// Package hostmem tells whether a large allocation will fit, because Go cannot
// recover from one that does not.
package hostmem

import (
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
)

const (
	// Smaller allocations are not worth a look at the system.
	checkedFrom = 64 << 20
	// fallbackLimit applies where the system does not say what it has.
	fallbackLimit = 64 << 30
)

// Check returns an error if size more bytes would not fit in memory.
func Check(size int64) error {
	if size < checkedFrom || size <= available() {
		return nil
	}
	debug.FreeOSMemory()
	if free := available(); size > free {
		return fmt.Errorf("%.1f GiB are needed and %.1f GiB are free", gibibytes(size), gibibytes(free))
	}
	return nil
}

func gibibytes(size int64) float64 { return float64(size) / (1 << 30) }

// Total returns the bytes of memory that this process may use, or 0 if unknown.
func Total() int64 { return withinContainer(meminfo("MemTotal:")) }

// FreeWithSwap returns the bytes past which Linux would kill the process, or 0 if unknown.
func FreeWithSwap() int64 { return withinContainer(meminfo("MemAvailable:") + meminfo("SwapFree:")) }

func available() int64 {
	if free := meminfo("MemAvailable:"); free > 0 {
		return withinContainer(free)
	}
	return fallbackLimit
}

// meminfo reads a field of Linux's, and is 0 on other systems.
func meminfo(field string) int64 {
	text, _ := os.ReadFile("/proc/meminfo")
	_, rest, _ := strings.Cut(string(text), field)
	number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	kibibytes, _ := strconv.ParseInt(number, 10, 64)
	return kibibytes << 10
}

func withinContainer(size int64) int64 {
	for _, file := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(file)
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			size = min(size, limit)
		}
	}
	return size
}
