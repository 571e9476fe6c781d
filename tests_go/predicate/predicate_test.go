package predicate_test

import (
	_ "embed"
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/types"
)

//go:embed conditions.txt
var conditionsText string

type example struct{ rows, condition string }

func examples() []example {
	var all []example
	for line := range strings.Lines(conditionsText) {
		if rows, condition, found := strings.Cut(line, " "); found && rows != "#" {
			all = append(all, example{strings.Trim(rows, "-"), condition})
		}
	}
	return all
}

func TestConditions(t *testing.T) {
	for _, e := range examples() {
		t.Run(strings.TrimSpace(e.condition), func(t *testing.T) {
			require.Equal(t, e.rows, passing(t, bind(t, e.condition)))
		})
	}
}

func TestAReadingWithoutAZoneIsLocalTime(t *testing.T) {
	t.Setenv("TZ", "EAST-1")
	p := bind(t, "instant = TIMESTAMP '1970-01-01 00:00:00'")
	require.Equal(t, "0", passing(t, p))
	require.Equal(t, "instant = TIMESTAMP '1969-12-31 23:00:00Z'", p.String())
	require.Equal(t, "1", passing(t, bind(t, "ms = TIMESTAMP '1970-01-01 00:00:00'")))
}

func TestMistakesAreExplained(t *testing.T) {
	doubling := "i = 1"
	for range 40 {
		doubling = "(" + doubling + " OR ok) IS NULL"
		doubling = "(" + doubling + ") = TRUE"
	}
	for _, mistake := range [][2]string{
		{"", "at its end: expected a column or a value"},
		{"i = ", "at its end"},
		{"s = 'é' AND nope = 1", `at character 13, near "nope = 1": there is no column "nope"; choose from i, big`},
		{"i = 1 i", "at character 7"},
		{"s = 'abc", "never closed"},
		{"i = 1; DROP TABLE t", "';' has no meaning"},
		{"i + 1 = 2", "to calculate, filter the rows after reading them"},
		{"lower(s) = 'a'", "functions are not supported"},
		{"i = 12abc", `"12abc" is not a number`},
		{"i = 1e99999999", "not a number"},
		{"i = 'one'", `"one" is not a number`},
		{"s = 1", "s is STRING, which cannot be compared with this value; write the value in single quotes"},
		{"date = '2023-02-29'", "not a date"},
		{"ms = '2024-01-01 00:00:00Z'", "ms has no time zone"},
		{"ms = instant", "cannot be compared"},
		{"i", "i is INT, not a condition"},
		{"r = 1", "only IS NULL"},
		{"r.y = 1", `r has no field "y"`},
		{"i LIKE '1%'", "LIKE needs text"},
		{"s LIKE 'a!' ESCAPE '!'", "ends with its escape"},
		{strings.Repeat("(", 100000), "nested more than 200 deep"},
		{strings.Repeat("NOT ", 100000) + "ok", "nested more than 200 deep"},
		{"ok" + strings.Repeat(" IS TRUE", 100000), "nested more than 200 deep"},
		{strings.Repeat(" ", predicate.MaxLength) + "ok", "the limit is 16777216"},
		{doubling, "more than 1000000 comparisons"},
	} {
		_, err := predicate.Bind(predicate.SQL(mistake[0]), fields())
		require.ErrorIs(t, err, fault.InvalidArgument, "%.50s", mistake[0])
		require.ErrorContains(t, err, mistake[1])
	}
}

func TestLongChainsAreNotDeep(t *testing.T) {
	p := bind(t, strings.Repeat("i = 7 OR ", 20000)+"i = 2")
	require.Equal(t, "i IN (2, 7)", p.String())
}

func TestFiltersSurviveJSON(t *testing.T) {
	var one, both *predicate.Filter
	require.NoError(t, json.Unmarshal([]byte(`"i > 0 -- comment"`), &one))
	data, err := json.Marshal(predicate.And(one, nil, predicate.SQL("ok")))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &both))
	p, err := predicate.Bind(both, fields())
	require.NoError(t, err)
	require.Equal(t, "2", passing(t, p))
}

func TestSplitAndWeaken(t *testing.T) {
	p := bind(t, "i > 0 AND NOT (i < 5 OR s = 'a') AND (i = 7 AND ok OR i = 9)")
	isI := func(id int) bool { return id == 0 }
	require.Equal(t, []int{0, 6, 8}, p.FieldIDs())
	within, rest := p.Split(isI)
	require.Equal(t, "i >= 5", within.String())
	require.Equal(t, "s <> 'a' AND (i = 9 OR i = 7 AND ok = TRUE)", rest.String())
	require.Equal(t, "i IN (7, 9)", p.Weaken(isI).String())
	require.Nil(t, bind(t, "i = 1 OR ok").Weaken(isI))
}

func TestPoints(t *testing.T) {
	for condition, want := range map[string]values{
		"i = 1 AND ok OR i IN (3, 2.5)": {int64(1), int64(3)},
		"i > 1 AND i <= 3":              {int64(2), int64(3)},
		"i IS NULL OR i = 4":            {nil, int64(4)},
		"i = 1 AND i = 2":               nil,
	} {
		points, few := bind(t, condition).Points(0)
		require.True(t, few, condition)
		require.Equal(t, want, points, condition)
	}
	for _, condition := range []string{"i = 1 OR ok", "i > 1", "i <> 1", "i = tiny", "TRUE", "i BETWEEN -9e18 AND 9e18"} {
		_, few := bind(t, condition).Points(0)
		require.False(t, few, condition)
	}
	zeros, _ := bind(t, "d = 0").Points(4)
	require.Len(t, zeros, 2)
}

func TestBoundsRuleOutOnlyWhatTheyProve(t *testing.T) {
	oneToFive := types.Bounds{Min: int64(1), Max: int64(5)}
	floats := types.Bounds{Min: 0.0, Max: 5.0, NoNulls: true}
	for _, c := range []struct {
		condition string
		bounds    types.Bounds
		may       bool
	}{
		{"i = 9", types.Bounds{}, true},
		{"i = 9", oneToFive, false},
		{"i = 9", types.Bounds{Min: int64(1)}, true},
		{"i IN (0, 6)", oneToFive, false},
		{"NOT i <= 5", oneToFive, false},
		{"(i <= 5) IS NOT TRUE", oneToFive, true},
		{"i IS NULL", types.Bounds{NoNulls: true}, false},
		{"i <> 1", types.Bounds{AllNulls: true}, false},
		{"d > 9", floats, true}, // NaN is greater, and is left out of bounds.
		{"d > 9 AND d <> 'NaN'", floats, false},
		{"d < 0", floats, false},
		{"d = 0", types.Bounds{Min: -1.0, Max: math.Copysign(0, -1)}, true},
		{"d = 1", types.Bounds{Min: math.NaN(), Max: math.NaN()}, true},
		{"s = 'abcdef'", types.Bounds{Min: "abc", Max: "abd"}, true},
		{"s LIKE 'b%z'", types.Bounds{Min: "abc", Max: "abd"}, false},
		{"r IS NULL", types.Bounds{NoNulls: true}, true},
	} {
		may := bind(t, c.condition).MayMatch(func(int) types.Bounds { return c.bounds })
		require.Equal(t, c.may, may, "%s within %v", c.condition, c.bounds)
	}
}

func TestCandidatesCombineTheZonesOfColumns(t *testing.T) {
	zone := func(start, end, value int64) format.Zone {
		return format.Zone{Range: column.Range{Start: start, End: end}, Bounds: types.Bounds{Min: value, Max: value}}
	}
	zones := map[int][]format.Zone{0: {zone(0, 10, 1), zone(10, 20, 2)}, 1: {zone(0, 5, 1), zone(5, 15, 2)}}
	for condition, want := range map[string]column.Ranges{
		"i = 1 AND big = 2": column.Span(5, 10),
		"i = 3 OR big = 1":  column.Span(2, 5).Add(15, 20),
		"i = 3 OR tiny = 1": column.Span(2, 20),
	} {
		rows, err := bind(t, condition).Candidates(column.Span(2, 20), func(id int) ([]format.Zone, error) {
			return zones[id], nil
		})
		require.NoError(t, err)
		require.Equal(t, want, rows, condition)
	}
}
