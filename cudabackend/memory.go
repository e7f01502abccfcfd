package cudabackend

import (
	"fmt"
	"unsafe"

	"github.com/quantscope/quantscope/internal/compute/device"
)

func (g *gpu) Alloc(size int) (b device.Buffer, err error) {
	defer g.enter().leave(&err)
	return g.alloc(size), nil
}

// Free has no error to return: a fault that it meets comes back from the next call.
func (g *gpu) Free(b device.Buffer) {
	defer g.enter().leave(new(error))
	g.free(b)
}

func (g *gpu) Upload(dst device.Buffer, src []byte) (err error) {
	defer g.enter().leave(&err)
	if g.err == nil && len(src) > 0 {
		g.err = g.driver.upload(dst.Addr, src)
	}
	return nil
}

func (g *gpu) Download(dst []byte, src device.Buffer) (err error) {
	defer g.enter().leave(&err)
	download(g, dst, src.Addr)
	return nil
}

func (g *gpu) Copy(dst, src device.Buffer) (err error) {
	defer g.enter().leave(&err)
	if g.err == nil && src.Present() {
		g.err = g.driver.copy(dst.Addr, src.Addr, src.Size)
	}
	return nil
}

func (g *gpu) Zero(b device.Buffer) (err error) {
	defer g.enter().leave(&err)
	g.zero(b.Addr, b.Size)
	return nil
}

func (g *gpu) alloc(size int) device.Buffer {
	if g.err != nil {
		return device.Buffer{}
	}
	addr, err := g.driver.alloc(size)
	if err != nil {
		g.err = fmt.Errorf("allocating %d bytes: %w", size, err)
		return device.Buffer{}
	}
	g.live[addr] = struct{}{}
	return device.Buffer{Addr: addr, Size: size}
}

func (g *gpu) free(b device.Buffer) {
	if _, ok := g.live[b.Addr]; !ok || g.err != nil {
		return
	}
	if g.err = g.driver.synchronize(); g.err == nil {
		delete(g.live, b.Addr)
		g.err = g.driver.free(b.Addr)
	}
}

func (g *gpu) zero(addr uint64, size int) {
	if g.err == nil && size > 0 {
		g.err = g.driver.zero(addr, size)
	}
}

// reserve returns the address of size bytes of scratch, with undefined contents.
func (g *gpu) reserve(scratch *device.Buffer, size int) uint64 {
	const least = 1 << 20 // spares small tensors a regrowth for each new size
	if g.err == nil && scratch.Size < size {
		g.free(*scratch)
		*scratch = g.alloc(max(size, least))
	}
	return scratch.Addr
}

// download fills dst, whose elements have the same form on the device.
func download[T any](g *gpu, dst []T, src uint64) {
	if g.err == nil && len(dst) > 0 {
		g.err = g.driver.download(unsafe.Slice((*byte)(unsafe.Pointer(&dst[0])), len(dst)*sizeOf[T]()), src)
	}
}

// fetch downloads count elements into host scratch, valid until the next fetch.
func fetch[T uint64 | float32](g *gpu, src uint64, count int) []T {
	if words := ceilDiv(count*sizeOf[T](), 8); len(g.staging) < words {
		g.staging = make([]uint64, words)
	}
	values := unsafe.Slice((*T)(unsafe.Pointer(&g.staging[0])), count)
	download(g, values, src)
	return values
}

func sizeOf[T any]() int {
	var element T
	return int(unsafe.Sizeof(element))
}
