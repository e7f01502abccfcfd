package output

import "testing"

func TestATableAlignsByCellsAndCutsNothing(t *testing.T) {
	got := Columns(2, Left, 4, Left).Render([]string{"日本", "1", ""}, []string{"a", "-1.25 dB", "two\nlines"})
	if want := "日本         1\na     -1.25 dB  two\n                lines\n"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
