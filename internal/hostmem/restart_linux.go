package hostmem

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
)

// RestartIfLimited starts the program again if it runs under ulimit -v. Otherwise glibc would map
// 64 MiB for each thread, at any time, and leave nothing of what [Check] has found free.
// The threads' stacks get at most a quarter of the room.
func RestartIfLimited() {
	const arenas = "MALLOC_ARENA_MAX" // read only as a process starts
	s := system{os.DirFS("/")}
	limits := s.read("proc/self/limits")
	limit := number(limits, "Max address space")
	if limit == 0 || os.Getenv(arenas) != "" {
		return
	}
	if os.Setenv(arenas, "1") != nil {
		return
	}
	room := limit - number(s.read("proc/self/status"), "VmSize:")<<10
	if most := max(room/4/max(number(limits, "Max stack size"), 1), 2); most < int64(runtime.GOMAXPROCS(0)) && os.Getenv("GOMAXPROCS") == "" {
		_ = os.Setenv("GOMAXPROCS", fmt.Sprint(most))
	}
	if self, err := os.Executable(); err == nil {
		_ = syscall.Exec(self, os.Args, os.Environ()) // if it fails, this process goes on
	}
}
