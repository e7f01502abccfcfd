package stopwatch

import (
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32  = windows.NewLazySystemDLL("kernel32.dll")
	counter   = kernel32.NewProc("QueryPerformanceCounter")
	frequency = query(kernel32.NewProc("QueryPerformanceFrequency"))
)

func query(proc *windows.LazyProc) (value int64) {
	_, _, _ = proc.Call(uintptr(unsafe.Pointer(&value))) // neither can fail
	return value
}

// now reads the performance counter, since time.Now moves in steps of up to 16 ms here.
func now() time.Duration {
	return time.Duration(float64(query(counter)) / float64(frequency) * float64(time.Second))
}
