package option

import (
	"context"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/spelling"
)

type checkedKey struct{}

// Checked returns a context in which no key is warned of, for opening something again with the options that it had.
func Checked(ctx context.Context) context.Context { return context.WithValue(ctx, checkedKey{}, true) }

// WarnOfNearMisses warns of each key that looks like a slip for a known one. It never shows a value.
func WarnOfNearMisses(ctx context.Context, keys iter.Seq[string]) {
	if ctx.Value(checkedKey{}) != nil {
		return
	}
	for _, key := range slices.Sorted(keys) {
		if right := NearMiss(key); right != "" {
			fault.Warn(ctx, "the option %q is unknown and has no effect; did you mean %s?", key, right)
		}
	}
}

// NearMiss returns the known key that another differs from only by case, blanks, punctuation or a slip of the
// fingers. It returns "" for a key that is right, and for a foreign one.
func NearMiss(key string) string {
	if first, rest, ok := strings.Cut(key, "."); ok && slips(first, TableDefaultPrefix, TableDefaultPrefix) >= 0 {
		right := NearMiss(rest)
		if right == "" && first+"." != TableDefaultPrefix && Find(rest) != nil {
			right = rest
		}
		if right == "" {
			return ""
		}
		return TableDefaultPrefix + right
	}
	// A family that takes any word is no proof that the word is right.
	if o := Find(key); o != nil && !strings.HasSuffix(o.Key, restPlace) && !strings.Contains(o.Key, namePlace) {
		return ""
	}
	if prefix, name, ok := CutS3Prefix(key); ok {
		return nearS3Miss(prefix, name)
	}
	right, _ := nearest(key, func(*Option) bool { return true })
	return right
}

// nearS3Miss allows for the several prefixes of these options, and for their being matched in any case and punctuation.
func nearS3Miss(prefix, name string) string {
	right, distance := nearest(S3Prefixes[0]+name, func(o *Option) bool { return o.topic == s3 })
	if right == "" || distance == 0 {
		return ""
	}
	return prefix + strings.TrimPrefix(right, S3Prefixes[0])
}

// nearest returns the key among some options that is the fewest slips away, or "" if none is near.
func nearest(key string, among func(*Option) bool) (right string, distance int) {
	for _, o := range declared {
		if !among(o) || strings.HasSuffix(o.Key, restPlace) {
			continue
		}
		for _, name := range o.Names() {
			// An old name of one word, such as header, is as likely to be somebody else's.
			if name != o.Key && !strings.ContainsAny(name, ".-") {
				continue
			}
			candidate := fillPlaces(name, key)
			found := slips(key, candidate, withoutPlaces(name))
			if found >= 0 && candidate != key && (right == "" || found < distance) {
				right, distance = candidate, found
			}
		}
	}
	return right, distance
}

// fillPlaces puts into the places of a declared key the words that a given key has there.
func fillPlaces(declared, given string) string {
	if !strings.Contains(declared, "<") {
		return declared
	}
	words, givenWords := strings.Split(declared, "."), strings.Split(given, ".")
	for i, word := range words {
		if i < len(givenWords) && (word == columnPlace || word == namePlace) {
			words[i] = givenWords[i]
		}
	}
	filled := strings.Join(words, ".")
	if strings.Contains(filled, "<") {
		return ""
	}
	return filled
}

// slips counts the letters by which two keys differ, or returns -1 if they are too many for a slip. The longer the
// part that is fixed, the more are allowed.
func slips(given, right, fixed string) int {
	const lettersForOne, lettersForTwo = 6, 14
	allowed := 0
	if letters := len(Bare(fixed)); letters >= lettersForTwo {
		allowed = 2
	} else if letters >= lettersForOne {
		allowed = 1
	}
	a, b := []rune(Bare(given)), []rune(Bare(right))
	for edits := range allowed + 1 {
		if len(b) > 0 && spelling.WithinEdits(a, b, edits) {
			return edits
		}
	}
	return -1
}

// Bare returns the letters and digits of a key, in lower case.
func Bare(key string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, key)
}
