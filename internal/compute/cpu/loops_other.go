//go:build !amd64 || purego

package cpu

func fastestLoops() loops { return portable{} }
