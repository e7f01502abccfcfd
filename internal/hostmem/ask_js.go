package hostmem

import "runtime"

func ask() memory {
	// WebAssembly addresses 4 GiB, and a heap with gaps in it cannot use them all.
	const total = 3 << 30
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	free := max(total-int64(stats.Sys-stats.HeapIdle), 1)
	return memory{total: total, free: free, freeWithSwap: free, limit: "the browser"}
}
