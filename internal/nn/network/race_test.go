//go:build race

package network

func init() { raceDetector = true }
