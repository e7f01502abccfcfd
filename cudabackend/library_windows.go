//go:build !cuda && (amd64 || arm64)

package cudabackend

import (
	"fmt"

	"golang.org/x/sys/windows"
)

const libraryName = "nvcuda.dll"

// loadLibrary looks in System32 alone, so that a file in a downloaded folder is never run.
func loadLibrary(name string) (uintptr, error) {
	library, err := windows.LoadLibraryEx(name, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return uintptr(library), nil
}

func findSymbol(library uintptr, name string) (uintptr, error) {
	address, err := windows.GetProcAddress(windows.Handle(library), name)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return address, nil
}
