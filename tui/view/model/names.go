package model

import (
	"strings"

	"github.com/quantscope/quantscope/tui/panel"
)

// Names shortens a column of tensors' names so that their layers' numbers line up.
// It holds the length of the longest name with each stem.
type Names map[string]int

// stem is what stands before the part with a name's first digit, such as "model.layers.".
func stem(name string) string {
	digit := max(strings.IndexAny(name, "0123456789"), 0)
	return name[:strings.LastIndexByte(name[:digit], '.')+1]
}

// Add enters a name of the column.
func (n Names) Add(name string) { n[stem(name)] = max(n[stem(name)], len(name)) }

// Shortened drops as much of a name's stem as the longest with that stem loses.
func (n Names) Shortened(name string, width int) string {
	if stem := stem(name); stem != "" {
		least := 1 + len(strings.TrimSuffix(name[len(stem):], ".weight")) // with the ellipsis
		width = min(width, max(width-(n[stem]-len(name)), least))
	}
	return panel.Shortened(name, width)
}
