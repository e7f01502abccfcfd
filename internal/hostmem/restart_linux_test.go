// The race detector maps more than the limit allows.
//go:build !race

package hostmem

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Two readers take memory until they are refused.
func TestUlimitEndsInAnErrorAndNoCrash(t *testing.T) {
	const child = "HOSTMEM_TEST_CHILD"
	if os.Getenv(child) != "" {
		RestartIfLimited()
		var readers sync.WaitGroup
		for range 2 {
			readers.Go(func() {
				var held [][]float32
				for {
					values, err := Floats(40 << 20)
					if held = append(held, values); err != nil {
						t.Log(err, "with arenas:", os.Getenv("MALLOC_ARENA_MAX"))
						break
					}
				}
				runtime.KeepAlive(held)
			})
		}
		readers.Wait()
		return
	}
	run := func(test string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -v 2000000 && exec "$0" -test.v -test.run "$1"`, os.Args[0], test)
		cmd.Env = append(os.Environ(), child+"=1", "MALLOC_ARENA_MAX=")
		return cmd.CombinedOutput()
	}
	if _, err := run("^$"); err != nil {
		t.Skip("this binary cannot start under ulimit -v, as in an emulator")
	}
	if out, err := run(t.Name()); err != nil || !strings.Contains(string(out), "160 MiB are needed, and ulimit -v leaves") || !strings.Contains(string(out), "arenas: 1") {
		t.Errorf("%v: %s", err, out)
	}
}
