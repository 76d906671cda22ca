package heap

import "testing"

func TestASmallHeapGrowsToTheSmallestGoalAndALargeOneAsUsual(t *testing.T) {
	for liveMiB, want := range map[uint64]int{0: 400, 8: 400, 20: 300, 32: 150, 40: 100, 500: 100} {
		if got := percentFor(liveMiB << 20); got != want {
			t.Errorf("with %d MiB live: got %d%%, want %d%%", liveMiB, got, want)
		}
	}
}
