// Package spelling finds the name that somebody probably meant.
package spelling

import "strings"

// Nearest returns the candidate that a word differs least from, regardless of case, if few enough slips of the hand
// explain the difference: one in a short word, and at most three.
func Nearest(word string, candidates []string) (nearest string, found bool) {
	letters := []rune(strings.ToLower(word))
	for edits := range min(1+len(letters)/5, 3) + 1 {
		for _, candidate := range candidates {
			if WithinEdits(letters, []rune(strings.ToLower(candidate)), edits) {
				return candidate, true
			}
		}
	}
	return "", false
}

// WithinEdits reports whether a becomes b by at most so many letters added, left out, changed or swapped.
func WithinEdits(a, b []rune, edits int) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return len(a)+len(b) <= edits
	}
	if edits == 0 {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return WithinEdits(a[1:], b, edits-1) || WithinEdits(a, b[1:], edits-1) || WithinEdits(a[1:], b[1:], edits-1) ||
		(swapped && WithinEdits(a[2:], b[2:], edits-1))
}
