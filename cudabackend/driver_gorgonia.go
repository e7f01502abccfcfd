//go:build cuda

package cudabackend

// // Package cu can free pinned memory, but not allocate it.
// #include <stddef.h>
// int cuMemAllocHost_v2(void** memory, size_t size);
// #cgo LDFLAGS: -lcuda
import "C"

import (
	"reflect"
	"unsafe"

	"gorgonia.org/cu"
)

const binding = "gorgonia/cu"

// loadDriver cannot fail: importing package cu has started the driver, or has
// ended the process.
func loadDriver() (driver, error) { return new(gorgoniaDriver), nil }

// gorgoniaDriver calls libcuda through cgo.
type gorgoniaDriver struct {
	device  cu.Device
	context cu.CUContext
	words   [len(arguments{})]unsafe.Pointer
}

// asStatus recovers the CUresult, whose type package cu does not export.
func asStatus(err error) error {
	if err != nil && reflect.TypeOf(err) == reflect.TypeOf(cu.OutOfMemory) {
		return status(reflect.ValueOf(err).Int())
	}
	return err
}

func (*gorgoniaDriver) version() (int, error) { return cu.Version(), nil }

func (*gorgoniaDriver) count() (int, error) {
	count, err := cu.NumDevices()
	return count, asStatus(err)
}

func (*gorgoniaDriver) describe(ordinal int) (card GPU, err error) {
	device, err := cu.GetDevice(ordinal)
	if err == nil {
		card.Name, err = device.Name()
	}
	if err == nil {
		card.Memory, err = device.TotalMem()
	}
	if err == nil {
		card.ComputeMajor, err = device.Attribute(cu.ComputeCapabilityMajor)
	}
	if err == nil {
		card.ComputeMinor, err = device.Attribute(cu.ComputeCapabilityMinor)
	}
	return card, asStatus(err)
}

func (*gorgoniaDriver) multiprocessors(ordinal int) (count int, err error) {
	device, err := cu.GetDevice(ordinal)
	if err == nil {
		count, err = device.Attribute(cu.MultiprocessorCount)
	}
	return count, asStatus(err)
}

func (d *gorgoniaDriver) retain(ordinal int) (err error) {
	if d.device, err = cu.GetDevice(ordinal); err == nil {
		d.context, err = d.device.RetainPrimaryCtx()
	}
	return asStatus(err)
}

func (d *gorgoniaDriver) release() error { return asStatus(d.device.ReleasePrimaryCtx()) }

func (d *gorgoniaDriver) bind() error { return asStatus(cu.SetCurrentContext(d.context)) }

func (*gorgoniaDriver) alloc(size int) (uint64, error) {
	addr, err := cu.MemAlloc(int64(size))
	return uint64(addr), asStatus(err)
}

func (*gorgoniaDriver) free(addr uint64) error { return asStatus(cu.MemFree(cu.DevicePtr(addr))) }

func (*gorgoniaDriver) upload(dst uint64, src []byte) error {
	return asStatus(cu.MemcpyHtoD(cu.DevicePtr(dst), unsafe.Pointer(&src[0]), int64(len(src))))
}

func (*gorgoniaDriver) download(dst []byte, src uint64) error {
	return asStatus(cu.MemcpyDtoH(unsafe.Pointer(&dst[0]), cu.DevicePtr(src), int64(len(dst))))
}

func (*gorgoniaDriver) copy(dst, src uint64, size int) error {
	return asStatus(cu.MemcpyDtoD(cu.DevicePtr(dst), cu.DevicePtr(src), int64(size)))
}

func (*gorgoniaDriver) zero(addr uint64, size int) error {
	return asStatus(cu.MemsetD8(cu.DevicePtr(addr), 0, int64(size)))
}

func (*gorgoniaDriver) allocPinned(size int) ([]byte, error) {
	var memory unsafe.Pointer
	if code := C.cuMemAllocHost_v2(&memory, C.size_t(size)); code != 0 {
		return nil, status(code)
	}
	return unsafe.Slice((*byte)(memory), size), nil
}

func (*gorgoniaDriver) freePinned(b []byte) error {
	return asStatus(cu.MemFreeHost(unsafe.Pointer(&b[0])))
}

func (*gorgoniaDriver) newStream() (stream, error) {
	s, err := cu.MakeStream(cu.DefaultStream)
	return &s, asStatus(err)
}

func (*gorgoniaDriver) destroyStream(s stream) error { return asStatus(s.(*cu.Stream).Destroy()) }

func (*gorgoniaDriver) await(s stream) error { return asStatus(s.(*cu.Stream).Synchronize()) }

func (*gorgoniaDriver) load(ptx string) (module, error) {
	m, err := cu.LoadData(ptx)
	return m, asStatus(err)
}

func (*gorgoniaDriver) unload(m module) error { return asStatus(m.(cu.Module).Unload()) }

func (*gorgoniaDriver) function(m module, name string) (function, error) {
	f, err := m.(cu.Module).Function(name)
	return f, asStatus(err)
}

// launch passes the struct as 8-byte words, the only size that Launch takes.
// Launch copies them side by side, so the driver finds the whole struct at the first.
func (d *gorgoniaDriver) launch(f function, s shape, on stream, args *arguments) error {
	handle := cu.NoStream
	if on != nil {
		handle = *on.(*cu.Stream)
	}
	for i := range args {
		d.words[i] = unsafe.Pointer(&args[i])
	}
	return asStatus(f.(cu.Function).Launch(s.blocks, 1, 1, s.threads, 1, 1, s.sharedBytes, handle, d.words[:]))
}

func (*gorgoniaDriver) synchronize() error { return asStatus(cu.Synchronize()) }
