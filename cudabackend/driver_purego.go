//go:build !cuda && (linux || windows) && (amd64 || arm64)

package cudabackend

import (
	"bytes"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

const binding = "purego"

// The CUdevice_attribute values in use.
const (
	attributeMultiprocessors = 16
	attributeComputeMajor    = 75
	attributeComputeMinor    = 76
)

// library holds the addresses of libcuda's functions.
type library struct {
	init, driverGetVersion                             uintptr
	deviceGetCount, deviceGet, deviceGetName           uintptr
	deviceTotalMem, deviceGetAttribute                 uintptr
	primaryCtxRetain, primaryCtxRelease, ctxSetCurrent uintptr
	memAlloc, memFree, memset                          uintptr
	memcpyHtoD, memcpyDtoH, memcpyDtoD                 uintptr
	moduleLoadData, moduleUnload, moduleGetFunction    uintptr
	memAllocHost, memFreeHost                          uintptr
	streamCreate, streamDestroy, streamSynchronize     uintptr
	launchKernel, ctxSynchronize                       uintptr
}

var systemLibrary = sync.OnceValues(func() (*library, error) { return openLibrary(libraryName) })

func loadDriver() (driver, error) {
	lib, err := systemLibrary()
	if err != nil {
		return nil, err
	}
	return &puregoDriver{cu: lib}, nil
}

// openLibrary loads the driver for the life of the process.
func openLibrary(name string) (*library, error) {
	runtime.LockOSThread() // the reason for a failure is kept for each thread
	defer runtime.UnlockOSThread()
	handle, err := loadLibrary(name)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", ErrNoDriver, err)
	}
	cu := new(library)
	for symbol, address := range map[string]*uintptr{
		"cuInit":                       &cu.init,
		"cuDriverGetVersion":           &cu.driverGetVersion,
		"cuDeviceGetCount":             &cu.deviceGetCount,
		"cuDeviceGet":                  &cu.deviceGet,
		"cuDeviceGetName":              &cu.deviceGetName,
		"cuDeviceTotalMem_v2":          &cu.deviceTotalMem,
		"cuDeviceGetAttribute":         &cu.deviceGetAttribute,
		"cuDevicePrimaryCtxRetain":     &cu.primaryCtxRetain,
		"cuDevicePrimaryCtxRelease_v2": &cu.primaryCtxRelease,
		"cuCtxSetCurrent":              &cu.ctxSetCurrent,
		"cuMemAlloc_v2":                &cu.memAlloc,
		"cuMemFree_v2":                 &cu.memFree,
		"cuMemsetD8_v2":                &cu.memset,
		"cuMemcpyHtoD_v2":              &cu.memcpyHtoD,
		"cuMemcpyDtoH_v2":              &cu.memcpyDtoH,
		"cuMemcpyDtoD_v2":              &cu.memcpyDtoD,
		"cuMemAllocHost_v2":            &cu.memAllocHost,
		"cuMemFreeHost":                &cu.memFreeHost,
		"cuStreamCreate":               &cu.streamCreate,
		"cuStreamDestroy_v2":           &cu.streamDestroy,
		"cuStreamSynchronize":          &cu.streamSynchronize,
		"cuModuleLoadData":             &cu.moduleLoadData,
		"cuModuleUnload":               &cu.moduleUnload,
		"cuModuleGetFunction":          &cu.moduleGetFunction,
		"cuLaunchKernel":               &cu.launchKernel,
		"cuCtxSynchronize":             &cu.ctxSynchronize,
	} {
		if *address, err = findSymbol(handle, symbol); err != nil {
			return nil, fmt.Errorf("%w (%w)", ErrDriverTooOld, err)
		}
	}
	return cu, nil
}

// puregoDriver calls libcuda without cgo.
type puregoDriver struct {
	cu              *library
	device, context uintptr

	// What C reads and writes lives here, on the heap, where it neither moves
	// nor needs an allocation for each call.
	args       [11]uintptr
	result     uintptr
	parameters [1]*arguments
	memory     unsafe.Pointer
}

func (d *puregoDriver) call(fn uintptr, args ...uintptr) error {
	code, _, _ := purego.SyscallN(fn, d.args[:copy(d.args[:], args)]...)
	d.memory = nil
	if int32(code) != 0 {
		return status(int32(code))
	}
	return nil
}

// out returns the place for a call's result. An int fills its low half.
func (d *puregoDriver) out() uintptr {
	d.result = 0
	return uintptr(unsafe.Pointer(&d.result))
}

// lend keeps b on the heap and alive until the next call returns.
func (d *puregoDriver) lend(b []byte) uintptr {
	d.memory = unsafe.Pointer(unsafe.SliceData(b))
	return uintptr(d.memory)
}

func (d *puregoDriver) lendString(s string) uintptr { return d.lend(append([]byte(s), 0)) }

func (d *puregoDriver) version() (int, error) {
	err := d.call(d.cu.driverGetVersion, d.out())
	return int(d.result), err
}

func (d *puregoDriver) count() (int, error) {
	if err := d.call(d.cu.init, 0); err != nil {
		return 0, err
	}
	err := d.call(d.cu.deviceGetCount, d.out())
	return int(d.result), err
}

// query calls a function of the form f(&result, args..., device).
func (d *puregoDriver) query(fn uintptr, ordinal int, args ...uintptr) (int, error) {
	if err := d.call(d.cu.deviceGet, d.out(), uintptr(ordinal)); err != nil {
		return 0, err
	}
	d.device = d.result
	err := d.call(fn, append(append([]uintptr{d.out()}, args...), d.device)...)
	return int(d.result), err
}

func (d *puregoDriver) describe(ordinal int) (card GPU, err error) {
	if card.ComputeMajor, err = d.query(d.cu.deviceGetAttribute, ordinal, attributeComputeMajor); err != nil {
		return card, err
	}
	if card.ComputeMinor, err = d.query(d.cu.deviceGetAttribute, ordinal, attributeComputeMinor); err != nil {
		return card, err
	}
	memory, err := d.query(d.cu.deviceTotalMem, ordinal)
	if err != nil {
		return card, err
	}
	name := make([]byte, 256)
	err = d.call(d.cu.deviceGetName, d.lend(name), uintptr(len(name)), d.device)
	name, _, _ = bytes.Cut(name, []byte{0})
	card.Name, card.Memory = string(name), int64(memory)
	return card, err
}

func (d *puregoDriver) multiprocessors(ordinal int) (int, error) {
	return d.query(d.cu.deviceGetAttribute, ordinal, attributeMultiprocessors)
}

func (d *puregoDriver) retain(ordinal int) error {
	context, err := d.query(d.cu.primaryCtxRetain, ordinal)
	d.context = uintptr(context)
	return err
}

func (d *puregoDriver) release() error { return d.call(d.cu.primaryCtxRelease, d.device) }

func (d *puregoDriver) bind() error { return d.call(d.cu.ctxSetCurrent, d.context) }

func (d *puregoDriver) alloc(size int) (uint64, error) {
	err := d.call(d.cu.memAlloc, d.out(), uintptr(size))
	return uint64(d.result), err
}

func (d *puregoDriver) free(addr uint64) error { return d.call(d.cu.memFree, uintptr(addr)) }

func (d *puregoDriver) upload(dst uint64, src []byte) error {
	return d.call(d.cu.memcpyHtoD, uintptr(dst), d.lend(src), uintptr(len(src)))
}

func (d *puregoDriver) download(dst []byte, src uint64) error {
	return d.call(d.cu.memcpyDtoH, d.lend(dst), uintptr(src), uintptr(len(dst)))
}

func (d *puregoDriver) copy(dst, src uint64, size int) error {
	return d.call(d.cu.memcpyDtoD, uintptr(dst), uintptr(src), uintptr(size))
}

func (d *puregoDriver) zero(addr uint64, size int) error {
	return d.call(d.cu.memset, uintptr(addr), 0, uintptr(size))
}

func (d *puregoDriver) allocPinned(size int) ([]byte, error) {
	if err := d.call(d.cu.memAllocHost, d.out(), uintptr(size)); err != nil {
		return nil, err
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&d.result)), size), nil
}

func (d *puregoDriver) freePinned(b []byte) error { return d.call(d.cu.memFreeHost, d.lend(b)) }

func (d *puregoDriver) newStream() (stream, error) {
	err := d.call(d.cu.streamCreate, d.out(), 0)
	return d.result, err
}

func (d *puregoDriver) destroyStream(s stream) error { return d.call(d.cu.streamDestroy, s.(uintptr)) }

func (d *puregoDriver) await(s stream) error { return d.call(d.cu.streamSynchronize, s.(uintptr)) }

func (d *puregoDriver) load(ptx string) (module, error) {
	err := d.call(d.cu.moduleLoadData, d.out(), d.lendString(ptx))
	return d.result, err
}

func (d *puregoDriver) unload(m module) error { return d.call(d.cu.moduleUnload, m.(uintptr)) }

func (d *puregoDriver) function(m module, name string) (function, error) {
	err := d.call(d.cu.moduleGetFunction, d.out(), m.(uintptr), d.lendString(name))
	return d.result, err
}

func (d *puregoDriver) launch(f function, s shape, on stream, args *arguments) error {
	const noExtras = 0
	handle, _ := on.(uintptr)
	d.parameters[0] = args
	return d.call(d.cu.launchKernel, f.(uintptr), uintptr(s.blocks), 1, 1, uintptr(s.threads), 1, 1,
		uintptr(s.sharedBytes), handle, uintptr(unsafe.Pointer(&d.parameters)), noExtras)
}

func (d *puregoDriver) synchronize() error { return d.call(d.cu.ctxSynchronize) }
