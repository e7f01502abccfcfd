//go:build !linux && !darwin && !windows

package hostmem

func ask() memory { return memory{} }
