//go:build linux || windows

package hostmem

// within narrows m to a limit that has free bytes left.
func (m *memory) within(limit string, free int64) {
	free = max(free, 1) // 0 would read as unknown
	if free < m.free {
		m.free, m.limit = free, limit
	}
	m.freeWithSwap = min(m.freeWithSwap, free)
}
