package option

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// The lengths of bounds that stand for the modes none and counts.
const (
	NoStats    = -1
	OnlyCounts = 0
)

var truncateMode = regexp.MustCompile(`^truncate\(([1-9]\d{0,8})\)$`)

// ParseStatsMode returns the length that a column's bounds are cut to.
func ParseStatsMode(text string) (length int, err error) {
	mode := strings.ToLower(strings.TrimSpace(text))
	if length, ok := map[string]int{"none": NoStats, "counts": OnlyCounts, "full": math.MaxInt32}[mode]; ok {
		return length, nil
	}
	if match := truncateMode.FindStringSubmatch(mode); match != nil {
		return strconv.Atoi(match[1])
	}
	return 0, fault.InvalidArgument.Errorf("the stats-mode %q is unknown; use none, counts, truncate(n) or full", text)
}
