package cudabackend

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// driver is the part of the CUDA driver API that quantscope uses. Each binding
// implements it, and everything above it is shared.
//
// A driver serves one caller at a time. The calls below bind need the context
// bound to the calling OS thread. Work takes effect in order, except that streams
// other than the default one, nil, do not wait for each other.
type driver interface {
	version() (int, error)
	// count starts the driver and counts its GPUs.
	count() (int, error)
	describe(ordinal int) (GPU, error)
	multiprocessors(ordinal int) (int, error)

	// retain takes a share in a GPU's primary context, and release returns it.
	retain(ordinal int) error
	release() error
	bind() error

	alloc(size int) (uint64, error)
	free(addr uint64) error
	upload(dst uint64, src []byte) error
	download(dst []byte, src uint64) error
	copy(dst, src uint64, size int) error
	zero(addr uint64, size int) error

	// Pinned memory is the host's, and a kernel can write to it at the same address.
	allocPinned(size int) ([]byte, error)
	freePinned(b []byte) error
	newStream() (stream, error)
	destroyStream(s stream) error
	await(s stream) error

	load(ptx string) (module, error)
	unload(m module) error
	function(m module, name string) (function, error)
	// launch starts a kernel whose one parameter is a struct that begins at args.
	launch(f function, s shape, on stream, args *arguments) error
	synchronize() error
}

// A binding's own handles.
type (
	module   any
	function any
	stream   any
)

// shape is the size of a launch.
type shape struct{ blocks, threads, sharedBytes int }

// arguments has room for any kernel's parameter.
type arguments [64]uint64

// status is a CUresult other than success.
type status int

const (
	statusInvalidValue   status = 1
	statusOutOfMemory    status = 2
	statusStubLibrary    status = 34
	statusUnavailable    status = 46
	statusNoDevice       status = 100
	statusNoCompiler     status = 221
	statusPTXTooNew      status = 222
	statusIllegalAddress status = 700
	statusTimeout        status = 702

	// These come as the driver starts.
	statusNotReady               status = 802
	statusDriverMismatch         status = 803
	statusNoForwardCompatibility status = 804
	statusUnknown                status = 999
)

var statusText = map[status]string{
	statusInvalidValue:   "invalid value",
	statusOutOfMemory:    "out of memory",
	statusStubLibrary:    "libcuda is the toolkit's stub, not a driver",
	statusUnavailable:    "the GPU is busy or unavailable",
	statusNoDevice:       "no GPU",
	statusNoCompiler:     "the driver's libnvidia-ptxjitcompiler is missing",
	statusPTXTooNew:      "the driver cannot compile the kernels",
	statusIllegalAddress: "illegal memory access",
	statusTimeout:        "a kernel timed out",

	statusNotReady:               "the system is not ready",
	statusDriverMismatch:         "libcuda and the kernel module differ in version",
	statusNoForwardCompatibility: "libcuda is newer than the kernel module, which this card does not allow",
	statusUnknown:                "unknown error",
}

func (s status) Error() string {
	if text, ok := statusText[s]; ok {
		return fmt.Sprintf("CUDA error %d: %s", int(s), text)
	}
	return fmt.Sprintf("CUDA error %d", int(s))
}

// Unwrap lets callers recognize the failures that they can act on.
func (s status) Unwrap() error {
	switch s {
	case statusOutOfMemory:
		return device.ErrOutOfMemory
	case statusPTXTooNew:
		return ErrDriverTooOld
	}
	return nil
}
