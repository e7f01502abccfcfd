//go:build !linux && !darwin && !windows && !js

package hostmem

func ask() memory { return memory{} }
