package activity

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// OptionPrefix starts the options of a catalog, or of a table opened by its location, that govern recording.
const OptionPrefix = option.ActivityPrefix

var optionKeys = []string{
	option.ActivityEnabled.Key, option.ActivityAccessAudit.Key, option.ActivityReports.Key, option.ActivityLiterals.Key,
	option.ActivityUser.Key, option.ActivityClient.Key, option.ActivityBufferEvents.Key,
	option.ActivityFlushInterval.Key, option.ActivityCheckInterval.Key,
}

type settings struct {
	enabled, literals bool
	// omitted has the names of the tables that this client leaves alone.
	omitted                      map[string]bool
	userName, clientName         string
	bufferEvents                 int
	flushInterval, checkInterval time.Duration
	// options are all that were given, credentials included.
	options spec.Options
	// access is a digest of the endpoint and credentials. Rows are written with those of the client that made them.
	access [sha256.Size]byte
}

// CheckOptions refuses a wrong value or an unknown key among the activity options: a misspelt one might
// otherwise record what it was meant to leave out.
func CheckOptions(options spec.Options) error {
	_, err := readSettings(options)
	return err
}

func readSettings(options spec.Options) (settings, error) {
	r := options.Reader()
	reports := option.ActivityReports.Get(r)
	s := settings{
		enabled:  option.ActivityEnabled.Get(r),
		literals: option.ActivityLiterals.Get(r),
		omitted: map[string]bool{
			accessAudit.name: !option.ActivityAccessAudit.Get(r), commitReport.name: !reports, scanReport.name: !reports,
		},
		userName:      option.ActivityUser.Get(r),
		clientName:    option.ActivityClient.Get(r),
		bufferEvents:  int(option.ActivityBufferEvents.Get(r)),
		flushInterval: option.ActivityFlushInterval.Get(r),
		checkInterval: option.ActivityCheckInterval.Get(r),
		options:       options,
	}
	var access []byte
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if strings.HasPrefix(key, OptionPrefix) && !slices.Contains(optionKeys, key) {
			return s, fault.InvalidArgument.Errorf("there is no option %s; there are %s", key, strings.Join(optionKeys, ", "))
		}
		if storage.IsOption(key) {
			access = fmt.Appendf(access, "%q%q", key, options[key])
		}
	}
	s.access = sha256.Sum256(access)
	return s, r.Err()
}

func (s *settings) user() string { return cmp.Or(s.userName, commit.SystemUser()) }
