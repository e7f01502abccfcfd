package hostmem

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

var globalMemoryStatusEx = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")

// memoryStatus is MEMORYSTATUSEX.
type memoryStatus struct {
	length, load                 uint32
	totalPhys, availPhys         uint64
	totalPageFile, availPageFile uint64 // what this process may commit
	virtual                      [3]uint64
}

func ask() memory {
	s := memoryStatus{length: uint32(unsafe.Sizeof(memoryStatus{}))}
	if ok, _, _ := globalMemoryStatusEx.Call(uintptr(unsafe.Pointer(&s))); ok == 0 {
		return memory{}
	}
	m := memory{total: int64(s.totalPhys), free: int64(s.availPhys), freeWithSwap: int64(s.availPageFile)}
	m.within("the commit limit", m.freeWithSwap)
	return m
}
