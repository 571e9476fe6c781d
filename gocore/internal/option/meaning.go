package option

import (
	"maps"
	"slices"
	"strings"
)

// Activity is something that is done with a table.
type Activity int

const (
	// Reading is scans and ranges.
	Reading Activity = iota
	// Writing is whatever commits, compaction included.
	Writing
	// Upkeep is expiry, tags, branches, orphans and verification.
	Upkeep
	activities
)

// effect is what an option does to an activity of this client.
type effect int

const (
	// harmless options change no row, and no file that the table needs.
	harmless effect = iota
	honoured
	// refused options ask for something that this client does not do.
	refused
)

type meaning struct {
	effect effect
	// allows reports whether a value of a refused option is fine after all. It gets it trimmed, in lower case.
	// The default is always fine, and so is a blank.
	allows func(value string) bool
	// feature is what the docs call the refused values, if the option's topic does not say it.
	feature string
}

func honouredIn(activity Activity) detail {
	return func(o *Option) { o.meanings[activity].effect = honoured }
}

// refusedIn refuses an activity under any value but the default and those given.
func refusedIn(activity Activity, except ...string) detail {
	return refusedUnless(activity, func(value string) bool { return slices.Contains(except, value) })
}

func refusedUnless(activity Activity, allows func(value string) bool) detail {
	return func(o *Option) { o.meanings[activity] = meaning{effect: refused, allows: allows} }
}

// called names the feature that an earlier detail refuses.
func called(feature string) detail {
	return func(o *Option) {
		for activity := range o.meanings {
			o.meanings[activity].feature = feature
		}
	}
}

func (o *Option) refuses(activity Activity, value string) bool {
	if o == nil || o.meanings[activity].effect != refused {
		return false
	}
	value = strings.ToLower(strings.TrimSpace(value))
	allows := o.meanings[activity].allows
	return value != "" && value != o.DefaultText && (allows == nil || !allows(value))
}

// Refusal is an option under which an activity cannot be done.
type Refusal struct {
	Key, Value string
	// Remedy is what to do about a read that is refused.
	Remedy string
}

// FirstRefusal returns an option that rules an activity out, or nil. A dynamic option can switch off a stored one
// only if that merely steers reads: the others describe files that exist.
func FirstRefusal(activity Activity, stored, dynamic map[string]string) *Refusal {
	stored = maps.Clone(stored)
	maps.DeleteFunc(stored, func(key, _ string) bool {
		o := Find(key)
		return o.Is(SteersReads) && o.IsSet(dynamic)
	})
	for _, options := range []map[string]string{dynamic, stored} {
		for _, key := range slices.Sorted(maps.Keys(options)) {
			if o := Find(key); o.refuses(activity, options[key]) {
				return &Refusal{key, options[key], o.topic.remedy}
			}
		}
	}
	return nil
}

// ForRewriting returns the stored and the dynamic options for a read whose rows are going to be stored again. What
// only steers reads is left out, so that it can neither stop the read nor change what is stored.
func ForRewriting(stored, dynamic map[string]string) (map[string]string, map[string]string) {
	stored, dynamic = withoutSteering(stored), withoutSteering(dynamic)
	for _, o := range []Of[bool]{CaseSensitive, ORCCaseSensitive} {
		// Matching a file's columns more strictly than the table does would store nulls in place of their values.
		if o.In(dynamic) {
			maps.DeleteFunc(dynamic, func(key, _ string) bool { return Find(key) == o.Option })
		}
	}
	// The instants that are stored must be those that other readers saw.
	delete(dynamic, LegacyZonedORC.Key)
	return stored, dynamic
}

func withoutSteering(options map[string]string) map[string]string {
	kept := maps.Clone(options)
	maps.DeleteFunc(kept, func(key, value string) bool {
		o := Find(key)
		return o.Is(SteersReads) || (o.Is(TunesReads) && o.CheckValue(key, value) != nil)
	})
	return kept
}
