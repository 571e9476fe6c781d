package maintain

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/instant"
	"github.com/paimon-go/paimon_go/gocore/meta"
)

// Retention holds the arguments of an expiry. One that is nil falls back to the table's option, and then
// to Java's default.
type Retention struct {
	// RetainMax is the most snapshots to keep, however young.
	RetainMax *int64 `json:"retain_max"`
	// RetainMin is the fewest snapshots to keep, however old.
	RetainMin *int64 `json:"retain_min"`
	// OlderThanMillis is an instant. A snapshot is old if its successor was committed before it.
	OlderThanMillis *int64 `json:"older_than_ms"`
	// OlderThan is that instant as a time or an age that instant.Parse reads.
	OlderThan *string `json:"older_than"`
	// MaxDeletes is the most snapshots that one run expires.
	MaxDeletes *int64 `json:"max_deletes"`
}

// Unlimited is a RetainMax or MaxDeletes that never applies.
const Unlimited = math.MaxInt32

// Setting is a value in force, and where it came from.
type Setting struct {
	Value int64 `json:"value"`
	// Source is "argument", "default", or "table option" or "dynamic option" and the option's key.
	Source string `json:"source"`
}

// Settings are the values that an expiry goes by.
type Settings struct {
	RetainMax       Setting `json:"retain_max"`
	RetainMin       Setting `json:"retain_min"`
	OlderThanMillis Setting `json:"older_than_ms"`
	MaxDeletes      Setting `json:"max_deletes"`
}

const (
	fromArgument = "argument"
	fromDefault  = "default"
	limitOption  = "snapshot.expire.limit"
)

// policy is the retention of one family of holders.
type policy struct {
	Settings
	family meta.Family
	// keepsChangelogs says that an expiring snapshot lives on as a long-lived changelog.
	keepsChangelogs bool
	heedsConsumers  bool
}

// settings returns fallback with the options that are set for a family on top.
func (b *branch) settings(family meta.Family, now time.Time, fallback Settings) (Settings, error) {
	options, s := b.options.Reader(), fallback
	set := func(setting *Setting, key string, value func(key string) int64) {
		if _, ok := b.Dynamic[key]; ok {
			*setting = Setting{value(key), "dynamic option " + key}
		} else if options.Has(key) {
			*setting = Setting{value(key), "table option " + key}
		}
	}
	count := func(key string) int64 { return options.Int(key, 0) }
	set(&s.RetainMax, string(family)+".num-retained.max", count)
	set(&s.RetainMin, string(family)+".num-retained.min", count)
	set(&s.MaxDeletes, limitOption, count)
	set(&s.OlderThanMillis, string(family)+".time-retained", func(key string) int64 {
		return now.UnixMilli() - options.Duration(key, 0).Milliseconds()
	})
	return s, options.Err()
}

func (b *branch) policy(ctx context.Context, family meta.Family, arguments Retention) (policy, error) {
	now := time.Now()
	s, err := b.settings(meta.Snapshots, now, Settings{
		RetainMax: Setting{Unlimited, fromDefault}, RetainMin: Setting{10, fromDefault},
		OlderThanMillis: Setting{now.Add(-time.Hour).UnixMilli(), fromDefault}, MaxDeletes: Setting{50, fromDefault},
	})
	if err == nil && family == meta.Changelogs {
		s, err = b.settings(meta.Changelogs, now, s)
	}
	if err == nil {
		err = s.apply(ctx, arguments, now)
	}
	if err != nil {
		return policy{}, err
	}
	p := policy{Settings: s, family: family, heedsConsumers: true}
	if family == meta.Snapshots {
		changelogs, err := b.settings(meta.Changelogs, now, s)
		if err != nil {
			return policy{}, err
		}
		p.keepsChangelogs = changelogs.RetainMax.Value > s.RetainMax.Value ||
			changelogs.RetainMin.Value > s.RetainMin.Value ||
			changelogs.OlderThanMillis.Value < s.OlderThanMillis.Value
		options := b.options.Reader()
		if p.heedsConsumers = !options.Bool("consumer.changelog-only", false); options.Err() != nil {
			return policy{}, options.Err()
		}
	}
	return p, s.check(family)
}

func (s *Settings) apply(ctx context.Context, arguments Retention, now time.Time) error {
	olderThan := arguments.OlderThanMillis
	// From endOfTime on, a value is no clock's reading even in nanoseconds, but a way to say "however young".
	const earliestLikelyMillis, earliestLikelyMicros, endOfTime = 1e11, 1e15, 1 << 62
	switch {
	case olderThan != nil && arguments.OlderThan != nil:
		return fault.InvalidArgument.Errorf("older_than and older_than_ms say the same thing; give only one")
	case olderThan != nil && *olderThan >= earliestLikelyMicros && *olderThan < endOfTime:
		return fault.InvalidArgument.Errorf("older_than_ms=%d looks like microseconds or nanoseconds, and would let "+
			`all history go; give milliseconds since 1970, or an age such as older_than="7d"`, *olderThan)
	case olderThan != nil && *olderThan > 0 && *olderThan < earliestLikelyMillis:
		fault.Warn(ctx, "older_than_ms=%d is the instant %s, but looks like an age or like seconds; "+
			`give milliseconds since 1970, or an age such as older_than="7d"`,
			*olderThan, time.UnixMilli(*olderThan).UTC().Format(time.RFC3339))
	case arguments.OlderThan != nil:
		at, err := instant.Parse(*arguments.OlderThan, now, instant.Local())
		if err != nil {
			return fmt.Errorf("older_than: %w", err)
		}
		olderThan = new(at.UnixMilli())
	}
	for setting, value := range map[*Setting]*int64{
		&s.RetainMax: arguments.RetainMax, &s.RetainMin: arguments.RetainMin,
		&s.OlderThanMillis: olderThan, &s.MaxDeletes: arguments.MaxDeletes,
	} {
		if value != nil {
			*setting = Setting{*value, fromArgument}
		}
	}
	return nil
}

func (s *Settings) check(family meta.Family) error {
	switch {
	case s.RetainMin.Value < 1:
		return fault.InvalidArgument.Errorf("retain_min is %d (%s), but at least 1 %s must stay",
			s.RetainMin.Value, s.RetainMin.Source, family)
	case s.RetainMax.Value < s.RetainMin.Value:
		return fault.InvalidArgument.Errorf("retain_max is %d (%s), which is less than retain_min, %d (%s); "+
			"raise retain_max or lower retain_min", s.RetainMax.Value, s.RetainMax.Source, s.RetainMin.Value, s.RetainMin.Source)
	case s.MaxDeletes.Value < 0:
		return fault.InvalidArgument.Errorf("max_deletes is %d (%s), but it cannot be negative",
			s.MaxDeletes.Value, s.MaxDeletes.Source)
	}
	return nil
}
