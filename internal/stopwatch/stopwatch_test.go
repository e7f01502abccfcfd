package stopwatch

import (
	"testing"
	"time"
)

// Only the least step counts, so that a busy machine passes too.
func TestItsStepsAreFine(t *testing.T) {
	least := time.Hour
	for range 100 {
		var step time.Duration
		for w := Start(); step == 0; {
			step = w.Elapsed()
		}
		least = min(least, step)
	}
	if least < 0 || least > 200*time.Microsecond {
		t.Errorf("the least step is %v", least)
	}
}
