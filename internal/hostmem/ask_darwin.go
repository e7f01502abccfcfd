package hostmem

import "golang.org/x/sys/unix"

func ask() memory {
	size, _ := unix.SysctlUint64("hw.memsize")
	// The share of the memory that can be had, as memory_pressure prints it.
	percent, err := unix.SysctlUint32("kern.memorystatus_level")
	if err != nil || percent == 0 {
		percent = 100
	}
	// macOS adds swap as it needs it, so that has no figure.
	total := int64(size)
	return memory{total: total, free: total / 100 * int64(percent), freeWithSwap: total}
}
