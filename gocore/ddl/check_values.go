package ddl

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
)

// checkValues looks at each option alone.
func (c *checker) checkValues() {
	for _, key := range c.sortedKeys() {
		o, value := option.Find(key), c.Options[key]
		if o == nil {
			continue
		}
		if err := o.CheckValue(key, value); err != nil && o.Is(option.Elsewhere) {
			c.warn("%w", err)
		} else {
			c.add(err)
		}
		if o.Is(option.NoBlankItems) && slices.Contains(strings.Split(withoutBlanks(value), ","), "") {
			c.refuse("the option %s is %q; name a column in each place, or unset the option", key, value)
		}
		if items := c.Options.Reader().List(key); o.Is(option.Compact) && strings.Join(items, ",") != value {
			c.refuse("the option %s must have no spaces: write %s", key, strings.Join(items, ","))
		}
	}
	for _, o := range []option.Of[[]string]{option.FormatPerLevel, option.CompressionPerLevel, option.StatsModePerLevel} {
		for _, item := range o.In(c.Options) {
			level, _, paired := strings.Cut(item, ":")
			if _, err := strconv.Atoi(strings.TrimSpace(level)); err != nil || !paired {
				c.refuse("the option %s has the item %q; each must be a level, a colon and a value", o, item)
			}
		}
	}
	for _, mode := range c.valuesOf(option.StatsModePerLevel, option.StatsMode, option.ChangelogStatsMode) {
		_, err := option.ParseStatsMode(mode.value)
		if err != nil {
			c.refuse("the option %s is wrong: %w", mode.key, err)
		}
	}
	for _, o := range []option.Of[[]string]{option.PrimaryKey, option.Partition} {
		if o.IsSet(c.Options) {
			c.refuse("the option %s is only for creating a table; unset it", o)
		}
	}
	if branch := option.Branch.In(c.Options); branch != meta.MainBranch && strings.TrimSpace(branch) != "" {
		c.warn("the stored option %s makes Java read that branch in place of this one; unset it",
			setting(option.Branch, branch))
	}
}

func withoutBlanks(text string) string { return strings.Join(strings.Fields(text), "") }

type keyAndValue struct{ key, value string }

// valuesOf returns each value that is given for a level, or by one of some other options.
func (c *checker) valuesOf(perLevel option.Of[[]string], others ...option.Of[string]) []keyAndValue {
	var found []keyAndValue
	for _, o := range others {
		if o.IsSet(c.Options) {
			found = append(found, keyAndValue{o.Key, o.In(c.Options)})
		}
	}
	for _, item := range perLevel.In(c.Options) {
		if _, value, ok := strings.Cut(item, ":"); ok {
			found = append(found, keyAndValue{perLevel.Key, strings.TrimSpace(value)})
		}
	}
	return found
}

func (c *checker) checkRetention() {
	r := c.Options.Reader()
	least, most := option.SnapshotsMin.Default(), option.SnapshotsMax.Default()
	for _, bounds := range [][2]option.Of[int64]{
		{option.SnapshotsMin, option.SnapshotsMax}, {option.ChangelogsMin, option.ChangelogsMax},
	} {
		lower, upper := bounds[0], bounds[1]
		least, most = lower.Or(r, least), upper.Or(r, most)
		switch {
		case !lower.IsSet(c.Options) && !upper.IsSet(c.Options):
		case least < 1:
			c.refuse("the option %s is %d; it must be a whole number above 0", lower, least)
		case least > most:
			c.refuse("%s is %d, above %s of %d; set both", lower, least, upper, most)
		}
	}
}

// checkJavaWriters warns of options under which Java opens and reads the table, but fails to write it.
func (c *checker) checkJavaWriters() {
	needs := func(feature any, has bool, what any) {
		if !has {
			c.warn("Java cannot write this table: the option %s needs %s", feature, what)
		}
	}
	if option.RecordLifetime.IsSet(c.Options) && c.HasPrimaryKey() {
		needs(option.RecordLifetime, option.RecordTimeField.IsSet(c.Options), option.RecordTimeField)
	}
	if option.NumLevels.IsSet(c.Options) && c.HasPrimaryKey() {
		needs(option.NumLevels, option.NumLevels.In(c.Options) != 1, "to be 2 or more")
	}
	if most := option.MaxBuckets.In(c.Options); most != -1 && c.HasPrimaryKey() && option.Bucket.In(c.Options) == -1 {
		needs(option.MaxBuckets, most > 0 && most <= math.MaxInt16+1, "to be -1, or from 1 to 32768")
	}
}
