//go:build !cuda && !((linux || windows) && (amd64 || arm64))

package cudabackend

const binding = ""

func loadDriver() (driver, error) { return nil, ErrUnsupported }
