//go:build !amd64 || purego

package simd

func vectorLoops() []*Loops { return nil }
