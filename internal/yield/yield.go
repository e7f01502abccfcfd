//go:build !js

// Package yield lets long work share a browser's one thread, where nothing preempts it.
package yield

// IfDue does nothing where goroutines are preempted.
func IfDue() {}
