package strided

// Transpose writes to dst the transpose of each matrix in src, and returns dst.
func Transpose[T any](dst, src []T, rows, columns int) []T {
	for at := 0; at < len(src); at += rows * columns {
		transposeOne(dst[at:], src[at:], rows, columns)
	}
	return dst
}

// transposeOne goes through a small tile, since rows whose length is a power of
// two compete for the same lines of the cache.
func transposeOne[T any](dst, src []T, rows, columns int) {
	const side = 16
	var tile [side][side]T
	for top := 0; top < rows; top += side {
		for left := 0; left < columns; left += side {
			height, width := min(side, rows-top), min(side, columns-left)
			for i := range height {
				for j, value := range src[(top+i)*columns+left:][:width] {
					tile[j&(side-1)][i&(side-1)] = value
				}
			}
			for j := range width {
				copy(dst[(left+j)*rows+top:], tile[j][:height])
			}
		}
	}
}
