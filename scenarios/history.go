package scenarios

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
)

// historyBytes bounds the stops that a presentation keeps to go back to.
const historyBytes = 512 << 20

// savedStop is a stop as the scenario left it.
type savedStop struct {
	position
	lab   lab.Checkpoint
	bytes int
}

// history holds some of the stops that were reached, in order. The player
// reaches any other by replaying from the one before it.
type history struct {
	stops []savedStop
	limit int // in bytes; the start and the latest stop are kept whatever their size
}

// latest returns the index of the last saved stop that is not after stop.
func (h *history) latest(stop int) int {
	after, _ := slices.BinarySearchFunc(h.stops, stop+1, func(s savedStop, stop int) int { return s.stop - stop })
	return after - 1
}

// add saves a stop. Past the limit it thins out the others, so that the gaps
// grow with the distance from this one and a short way back is a short replay.
func (h *history) add(now savedStop) {
	if i := h.latest(now.stop); h.stops[i].stop != now.stop {
		h.stops = slices.Insert(h.stops, i+1, now)
	}
	for {
		total, drop, least := 0, 0, math.Inf(1)
		for i := 1; i < len(h.stops); i++ {
			gap := h.stops[min(i+1, len(h.stops)-1)].stop - h.stops[i-1].stop
			if cost := float64(gap) / math.Abs(float64(h.stops[i].stop-now.stop)); cost < least {
				drop, least = i, cost
			}
			total += h.stops[i].bytes
		}
		if total <= h.limit || drop == 0 {
			return
		}
		h.stops = slices.Delete(h.stops, drop, drop+1)
	}
}
