package device

import "unsafe"

// Buffer is a run of bytes on some device. The zero Buffer stands for an
// optional argument that is left out.
type Buffer struct {
	Host []byte // the bytes, on the CPU
	Addr uint64 // their address, on a GPU
	Size int
}

// Present reports whether b is not the zero Buffer.
func (b Buffer) Present() bool { return b.Size > 0 }

// Slice returns size bytes of b, from offset on.
func (b Buffer) Slice(offset, size int) Buffer {
	if b.Host != nil {
		return Buffer{Host: b.Host[offset : offset+size], Size: size}
	}
	return Buffer{Addr: b.Addr + uint64(offset), Size: size}
}

// Element is a type that buffers hold.
type Element interface {
	bool | uint8 | int8 | int32 | uint32 | uint64 | float32 | float64
}

// View returns the elements of a CPU buffer, or nil for the zero Buffer.
func View[T Element](b Buffer) []T {
	if len(b.Host) == 0 {
		return nil
	}
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(&b.Host[0])), len(b.Host)/int(unsafe.Sizeof(element)))
}

// Bytes returns the memory of s, without a copy.
func Bytes[T Element](s []T) []byte {
	if len(s) == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), len(s)*int(unsafe.Sizeof(s[0])))
}

// HostBuffer returns s as a CPU buffer, without a copy.
func HostBuffer[T Element](s []T) Buffer {
	bytes := Bytes(s)
	return Buffer{Host: bytes, Size: len(bytes)}
}
