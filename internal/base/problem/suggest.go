package problem

import (
	"fmt"
	"strings"
)

// Suggest returns a remedy for a word that is not among the known ones.
func Suggest(word string, known []string) string {
	if match := Closest(word, known); match != "" {
		return fmt.Sprintf("did you mean %q?", match)
	}
	if len(known) == 0 {
		return "remove it"
	}
	return "use one of: " + strings.Join(known, ", ")
}

// Closest returns the known word that word is probably a misspelling of, or "".
func Closest(word string, known []string) string {
	// A word may have one wrong letter, and one more for every four letters of its length, up to three.
	maxDistance := min(len(word)/4+1, 3)
	best, bestDistance := "", maxDistance+1
	for _, candidate := range known {
		if d := distance(strings.ToLower(word), strings.ToLower(candidate)); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// distance is the Levenshtein distance between a and b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			substitution := diagonal
			if a[i] != b[j] {
				substitution++
			}
			diagonal = row[j+1]
			row[j+1] = min(substitution, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
