package objectstore

import (
	"time"

	"github.com/paimon-go/paimon_go/gocore/internal/retry"
)

// Tuning is the part of a store's settings that stays the same when credentials are renewed.
type Tuning struct {
	Connections int
	Retries     retry.Policy
	// Silence is how long a connection may stand still.
	ConnectTimeout, Silence time.Duration
	ReadAhead, PartSize     int
	BatchDelete             bool
}

// TuningOptions are a vendor's names for the parts of a Tuning. Any may be nil.
type TuningOptions struct {
	Connections, Retries, RetryInterval, ConnectTimeout, Timeout, ReadAhead, PartSize, BatchDelete Declared
	// RaisesPartSize takes a part size below 5M for 5M, where Hadoop allows one and a cluster's settings may have it.
	RaisesPartSize bool
}

// Tuning has the same defaults for every store.
func (p *Options) Tuning(names TuningOptions) Tuning {
	const smallestPart = 5 << 20
	leastPart, partSizes := int64(smallestPart), "a size from 5M to 1G"
	if names.RaisesPartSize {
		leastPart, partSizes = 1, "a size up to 1G"
	}
	return Tuning{
		Connections: p.Count(names.Connections, 64),
		Retries: retry.Policy{
			Attempts:  1 + p.count(names.Retries, 0, 7, "a whole number"),
			FirstWait: p.duration(names.RetryInterval, 50*time.Millisecond),
		},
		ConnectTimeout: p.duration(names.ConnectTimeout, 5*time.Second),
		Silence:        p.duration(names.Timeout, 30*time.Second),
		ReadAhead:      p.size(names.ReadAhead, 1<<10, 2<<20, "a size from 1K to 1G"),
		PartSize:       max(p.size(names.PartSize, leastPart, 16<<20, partSizes), smallestPart),
		BatchDelete:    p.Flag(names.BatchDelete, true),
	}
}
