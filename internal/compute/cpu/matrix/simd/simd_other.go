//go:build !(amd64 || arm64) || purego

package simd

func vectorLoops() []*Loops { return nil }
