//go:build !amd64 || purego

package cpu

func vectorLoops() []loops { return nil }
