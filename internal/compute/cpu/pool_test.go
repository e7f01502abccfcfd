package cpu

import (
	"runtime"
	"sync/atomic"
	"testing"
)

func TestParallelForDoesEachIndexOnceEvenWhenNested(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for _, n := range []int{0, 1, 2, 100} {
		calls := make([]atomic.Int32, n*n)
		ParallelFor(n, func(i int) { ParallelFor(n, func(j int) { calls[i*n+j].Add(1) }) })
		for i := range calls {
			if got := calls[i].Load(); got != 1 {
				t.Fatalf("index %d of %d×%d was done %d times", i, n, n, got)
			}
		}
	}
}
