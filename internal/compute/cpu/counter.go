package cpu

import "github.com/quantscope/quantscope/internal/compute/cpu/vector"

// counter is one thread's histogram of whole numbers. It has none between passes.
type counter struct{ vector.Counter }

// open readies the counter for size numbers from first on, unless this pass has
// done so. The next number stands for a value that is left out.
func (t *counter) open(first int32, size int) *counter {
	if len(t.Counts) == 0 {
		t.First, t.Size, t.Copies = first, int32(size), 1
		if size <= 256 { // several counters a number still fit the cache
			t.Copies = 4
		}
		t.Counts = resized(t.Counts, size*int(t.Copies)+vector.Slack)
		clear(t.Counts)
	}
	return t
}

// slots is what counting needs of a counter, and is small enough for registers.
type slots struct {
	counts        []uint64
	first, copies int32
}

func (t *counter) slots() slots { return slots{t.Counts, t.First, t.Copies} }

// add counts the number of a tile's i-th value.
func (c slots) add(i int, number int32) {
	c.counts[(number-c.first)*c.copies+int32(i)&(c.copies-1)]++
}

// drain returns a count for each number, and empties the counter. They are valid
// until it is opened again.
func (t *counter) drain() []uint64 {
	if len(t.Counts) == 0 {
		return nil
	}
	for _, index := range t.Pending {
		t.Counts[index]++
	}
	counts := t.Counts[:t.Size]
	if t.Copies > 1 {
		for i := range t.Size {
			var sum uint64
			for _, count := range t.Counts[i*t.Copies:][:t.Copies] {
				sum += count
			}
			counts[i] = sum
		}
	}
	t.Counts, t.Pending = t.Counts[:0], t.Pending[:0]
	return counts
}

func addCounts(total, more []uint64) {
	for i, count := range more {
		total[i] += count
	}
}
