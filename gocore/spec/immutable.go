package spec

import "github.com/paimon-go/paimon_go/gocore/internal/option"

// ImmutableOptions say what a table's stored files mean, so they cannot change once it has a snapshot.
var ImmutableOptions = option.Keys(option.Immutable)

// MergeRules returns the keys in o that may be altered, and that change the row which a key's versions add up to.
func (o Options) MergeRules() []string { return option.KeysIn(option.MergeRule, o) }
