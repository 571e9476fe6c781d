package predicate_test

import (
	"encoding/json"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/predicate"
)

var col = predicate.Column

func rowsOf(t *testing.T, filter *predicate.Filter) string {
	t.Helper()
	p, err := predicate.Bind(filter, fields())
	require.NoError(t, err)
	return passing(t, p)
}

func throughJSON(t *testing.T, filter *predicate.Filter) (decoded *predicate.Filter) {
	t.Helper()
	data, err := json.Marshal(filter)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &decoded))
	return decoded
}

func TestATreeMeansTheSameAsItsSQLAndItsJSON(t *testing.T) {
	east := time.FixedZone("east", 3600)
	for _, c := range []struct {
		filter    *predicate.Filter
		rows, sql string
	}{
		{col("i").Less(1.5), "012", "i < DOUBLE '1.5'"},
		{col("big").Equal(1<<53 + 1), "3", "big = 9007199254740993"},
		{col("big").Less(new(big.Int).Lsh(big.NewInt(1), 64)), "0134", "big < 18446744073709551616"},
		{col("i").GreaterOrEqual(col("tiny")), "024", "i >= tiny"},
		{col("f").Equal(0.1), "", "f = DOUBLE '0.1'"},
		{col("f").In(float32(0.1), math.NaN()), "24", "f IN (DOUBLE '0.10000000149011612', DOUBLE 'NaN')"},
		{col("price").Between(0, predicate.Number("1.00")), "12", "price >= 0 AND price <= 1.00"},
		{predicate.Not(col("i").In(1, nil, uint8(2))), "", "i NOT IN (1, NULL, 2)"},
		{predicate.Not(col("i").In()), "012345", "i NOT IN ()"},
		{col("s").Contains("%"), "1", "s LIKE '%!%%' ESCAPE '!'"},
		{predicate.Or(col("s").StartsWith("ab"), col("s").EndsWith("'s")), "234", "s LIKE 'ab%' OR s LIKE '%''s'"},
		{col("bin").Greater("\xff"), "4", "bin > X'FF'"},
		{predicate.Not(col("ok").Equal(true)), "14", "NOT (ok = TRUE)"},
		{predicate.Not(predicate.IsTrue(col("ok").Equal(true))), "1345", "(ok = TRUE) IS NOT TRUE"},
		{col("ok").Is(nil), "35", "(ok = NULL) IS TRUE OR (ok IS NULL AND NULL IS NULL)"},
		{col("date").Equal(predicate.Date(2024, time.January, 31)), "3", "date = DATE '2024-01-31'"},
		{col("date").LessOrEqual("1970-01-01"), "01", "date <= '1970-01-01'"},
		{col("time").NotEqual(predicate.TimeOfDay(time.Millisecond)), "023", "time <> TIME '00:00:00.001'"},
		{
			col("ns").Equal(predicate.Timestamp(time.Date(1969, 12, 31, 23, 59, 59, 999999999, east))),
			"0", "ns = TIMESTAMP '1969-12-31 23:59:59.999999999'",
		},
		{col("instant").Equal(time.Date(1970, 1, 1, 0, 0, 0, 0, east)), "0", "instant = TIMESTAMP '1969-12-31 23:00:00Z'"},
		{col("odd `name`").IsNotNull(), "02", "`odd ``name``` IS NOT NULL"},
		{
			predicate.And(col("r", "x").Equal(1), predicate.Or(predicate.SQL("i < 0 OR ok"), predicate.Constant(false))),
			"0", "r.x = 1 AND ((i < 0 OR ok) OR FALSE)",
		},
		{predicate.Or(), "", "FALSE"},
		{predicate.Not(nil), "", "NOT TRUE"},
	} {
		require.Equal(t, c.sql, c.filter.String())
		require.Equal(t, c.sql, throughJSON(t, c.filter).String())
		for _, same := range []*predicate.Filter{c.filter, throughJSON(t, c.filter), predicate.SQL(c.sql)} {
			require.Equal(t, c.rows, rowsOf(t, same), c.sql)
		}
	}
}

func TestAStoredValueFindsItsRow(t *testing.T) {
	for _, c := range sample {
		for row, value := range c.values {
			if !c.t.IsNested() {
				filter := throughJSON(t, col(c.name).Is(predicate.Stored(value, c.t)))
				require.Contains(t, rowsOf(t, filter), string(rune('0'+row)), filter.String())
			}
		}
	}
}

func TestATreeIsSpelledWithoutItsLiterals(t *testing.T) {
	filter := predicate.And(col("s").In("hush", nil), col("s").StartsWith("hush"), predicate.SQL("i > -1"))
	require.Equal(t, "s IN (?, NULL) AND s LIKE ? AND (i > ?)", filter.WithoutLiterals())
}

func TestOnlyATreeWithLocalTimesIsRewrittenToTravel(t *testing.T) {
	t.Setenv("TZ", "EAST-1")
	for given, portable := range map[*predicate.Filter]string{
		col("instant").Equal(predicate.Date(1970, 1, 1)): "instant = TIMESTAMP '1969-12-31 23:00:00Z'",
		col("instant").Equal("1970-01-01"):               "instant = TIMESTAMP '1969-12-31 23:00:00Z'",
		col("instant").In(time.Unix(0, 0)):               "instant IN (TIMESTAMP '1970-01-01 00:00:00Z')",
	} {
		p, err := predicate.Bind(given, fields())
		require.NoError(t, err)
		require.Equal(t, portable, p.Portable(given).String())
	}
}

func TestMistakesInATreeAreReportedByBind(t *testing.T) {
	deep, long := col("ok").IsNull(), col("i").Equal(0)
	for i := range 1000 {
		deep, long = predicate.Not(deep), predicate.Or(long, col("i").Equal(i))
	}
	require.Equal(t, "123", rowsOf(t, long))
	for filter, message := range map[*predicate.Filter]string{
		deep:                                  "nested more than 200 deep",
		col("nope").IsNull():                  `the filter is wrong: there is no column "nope"`,
		col("i").In(1, []int{2}):              "a []int cannot be a value",
		col("time").Equal(time.Second):        "TimeOfDay",
		col("i").Equal(predicate.Number("x")): `"x" is not a number`,
		col("s").Equal(1):                     "s is STRING",
		col("ms").Less(time.Unix(1<<60, 0)):   "too far",
		predicate.Not(predicate.SQL("i =")):   "at its end",
	} {
		_, err := predicate.Bind(filter, fields())
		require.ErrorIs(t, err, fault.InvalidArgument)
		require.ErrorContains(t, err, message)
	}
}

func TestJSONThatIsNoTreeIsRefused(t *testing.T) {
	for text := range strings.FieldsSeq(`5 [[]] {} {"column":[]} {"op":"xor","of":[]} {"op":"not","of":[]} {"op":"and"}
		{"op":"=","of":[{"column":["i"]},{"type":"number","values":["1","2"]}]} {"type":"number","values":[1]}
		{"type":"uuid","values":["1"]} {"type":"instant","values":["x"]} {"op":"and","of":[],"negated":true}`) {
		var filter *predicate.Filter
		require.ErrorIs(t, json.Unmarshal([]byte(text), &filter), fault.InvalidArgument, text)
	}
}
