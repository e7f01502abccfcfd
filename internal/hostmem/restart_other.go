//go:build !linux

package hostmem

// RestartIfLimited is needed only on Linux.
func RestartIfLimited() {}
