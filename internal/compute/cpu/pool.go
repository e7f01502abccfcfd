package cpu

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quantscope/quantscope/internal/yield"
)

// job is work in parts, which may be done in any order and at once.
type job interface{ do(part int) }

const (
	// minSharedLen is the fewest values that are worth waking a thread for.
	minSharedLen = 1 << 17
	// spinTime is how long a thread stays awake for more. Waking one takes about
	// as long as a fast operator does on a million values.
	spinTime = 100 * time.Microsecond
)

// pool is the threads that work for whoever holds its lock.
var pool = struct {
	sync.Mutex
	job        job
	unclaimed  atomic.Uint64 // the first unclaimed part in the high half, and one past the last in the low
	unfinished atomic.Int32
	workers    atomic.Int32
	done       chan none
}{done: make(chan none, 1)}

// runJob does a job on all threads. It never waits for one that has not started.
func runJob(j job, parts int, worthwhile bool) {
	// If the pool is taken, the processors are busy already.
	if !worthwhile || !pool.TryLock() {
		for part := range parts {
			j.do(part)
			yield.IfDue()
		}
		return
	}
	defer pool.Unlock()
	pool.job = j
	pool.unfinished.Store(int32(parts))
	pool.unclaimed.Store(uint64(parts))
	for wanted := int32(min(parts, runtime.GOMAXPROCS(0)) - 1); pool.workers.Load() < wanted; {
		pool.workers.Add(1)
		go runWorker()
	}
	for doPart(true) {
		yield.IfDue()
	}
	for since := time.Now(); len(pool.done) == 0 && time.Since(since) < spinTime; {
	}
	<-pool.done
	pool.job = nil
}

func runWorker() {
	defer pool.workers.Add(-1)
	for since := time.Now(); ; {
		if doPart(false) {
			since = time.Now()
		} else if time.Since(since) >= spinTime {
			return
		}
	}
}

// doPart reports whether there was a part to do. The caller and the workers
// work from opposite ends, so that each finds its data in its own cache again.
func doPart(fromFront bool) bool {
	for {
		unclaimed := pool.unclaimed.Load()
		first, end := int(unclaimed>>32), int(uint32(unclaimed))
		if first == end {
			return false
		}
		part, rest := end-1, unclaimed-1
		if fromFront {
			part, rest = first, unclaimed+1<<32
		}
		if pool.unclaimed.CompareAndSwap(unclaimed, rest) {
			pool.job.do(part)
			if pool.unfinished.Add(-1) == 0 {
				pool.done <- none{}
			}
			return true
		}
	}
}

// ParallelFor calls work for 0 … n-1 on the pool. It suits slow work that
// allocates anyway, such as a search.
func ParallelFor(n int, work func(i int)) { runJob(jobFunc(work), n, n > 1) }

type jobFunc func(part int)

func (f jobFunc) do(part int) { f(part) }
