//go:build !(amd64 || arm64) || purego

package cpu

func vectorLoops() []loops { return nil }
