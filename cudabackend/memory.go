package cudabackend

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/quantscope/quantscope/internal/compute/device"
)

type allocation struct {
	size  int
	spare bool
}

// The driver waits for the GPU before it frees, which takes longer than most operators
// on a quantizer's few values. So the latest small buffers are kept instead.
const spareBuffers, spareBytes = 32, 64 << 10

func (g *gpu) Alloc(size int) (b device.Buffer, err error) {
	defer g.enter().leave(&err)
	if i := slices.IndexFunc(g.spare, func(b device.Buffer) bool { return b.Size == size }); i >= 0 && g.err == nil {
		b = g.spare[i]
		g.spare, g.live[b.Addr] = slices.Delete(g.spare, i, i+1), allocation{size: size}
		return b, nil
	}
	return g.alloc(size), nil
}

// Free has no error to return: a fault that it meets comes back from the next call.
func (g *gpu) Free(b device.Buffer) {
	defer g.enter().leave(new(error))
	switch a, ok := g.live[b.Addr]; {
	case !ok || a.spare:
	case a.size > spareBytes:
		g.free(b)
	default:
		if len(g.spare) == spareBuffers {
			g.free(g.spare[0])
			g.spare = slices.Delete(g.spare, 0, 1)
		}
		g.spare, g.live[b.Addr] = append(g.spare, device.Buffer{Addr: b.Addr, Size: a.size}), allocation{a.size, true}
	}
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
	g.live[addr] = allocation{size: size}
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
		g.err = g.driver.download(bytesOf(dst), src)
	}
}

// fetch downloads count elements into host scratch, valid until the next fetch.
func fetch[T any](g *gpu, src uint64, count int) []T {
	if words := ceilDiv(count*sizeOf[T](), 8); len(g.staging) < words {
		g.staging = make([]uint64, words)
	}
	values := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(g.staging))), count)
	download(g, values, src)
	return values
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), len(s)*sizeOf[T]())
}

func sizeOf[T any]() int {
	var element T
	return int(unsafe.Sizeof(element))
}
