package hive

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/hadoopconf"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// settings are Hive's own: Hadoop's files, hive-site.xml over them, and the catalog's options over that. Like
// option.Reader, it keeps the first error.
type settings struct {
	conf    *hadoopconf.Conf
	options spec.Options
	err     error
}

func loadSettings(options spec.Options) (*settings, error) {
	conf, err := hadoopconf.Load(options)
	if err != nil {
		return nil, err
	}
	if err := addHiveSite(conf, options); err != nil {
		return nil, err
	}
	for key, value := range options {
		conf.Set(key, value)
	}
	return &settings{conf: conf, options: options}, nil
}

func addHiveSite(conf *hadoopconf.Conf, options spec.Options) error {
	source, location := option.HiveConfDir.Key, strings.TrimSpace(option.HiveConfDir.In(options))
	if location == "" {
		source, location = "HIVE_CONF_DIR", strings.TrimSpace(os.Getenv("HIVE_CONF_DIR"))
	}
	if location == "" {
		return nil
	}
	dir, err := hadoopconf.LocalPath(source, location)
	if err != nil {
		return err
	}
	if filepath.Base(dir) == "hive-site.xml" {
		dir = filepath.Dir(dir)
	}
	// A metastore that is installed without the rest of Hive has the second file.
	found, err := conf.AddFiles(filepath.Join(dir, "hive-site.xml"), filepath.Join(dir, "metastore-site.xml"))
	if err == nil && !found {
		return fault.InvalidArgument.Errorf("%s names %s, which holds no hive-site.xml", source, dir)
	}
	return err
}

// find returns a setting that starts with hive., under that key or else under the one that Hive 3 gave it.
func (s *settings) find(key string) (foundAs, value string) {
	newer := cmp.Or(renamed[key], strings.TrimPrefix(key, "hive."))
	if s.conf.Get(key) == "" && s.conf.Get(newer) != "" {
		key = newer
	}
	return key, s.conf.Get(key)
}

// renamed has the keys that did not merely lose their prefix.
var renamed = map[string]string{urisKey: "metastore.thrift.uris", lockTimeoutKey: "metastore.txn.timeout"}

const (
	urisKey        = "hive.metastore.uris"
	lockTimeoutKey = "hive.txn.timeout"
)

func (s *settings) text(key string) string {
	_, value := s.find(key)
	return value
}

func (s *settings) fail(err error) { s.err = cmp.Or(s.err, err) }

func (s *settings) flag(key string, fallback bool) bool {
	key, _ = s.find(key)
	value, err := s.conf.Bool(key, fallback)
	s.fail(err)
	return value
}

func (s *settings) count(key string, fallback int64) int {
	key, _ = s.find(key)
	value, err := s.conf.Int(key, fallback)
	s.fail(err)
	return int(max(value, 1))
}

func (s *settings) duration(key string, fallback time.Duration) time.Duration {
	key, text := s.find(key)
	if text == "" {
		return fallback
	}
	value, ok := parseDuration(text)
	if !ok {
		s.fail(fault.InvalidArgument.Errorf("the setting %s is %q; it must be a time such as 600s", key, text))
	}
	return value
}

var bareNumber = regexp.MustCompile(`^[0-9]+[lL]?$`)

// parseDuration reads a time as Hive writes it, where a number alone counts seconds.
func parseDuration(text string) (time.Duration, bool) {
	text = strings.TrimSpace(text)
	if bareNumber.MatchString(text) {
		text = strings.TrimRight(text, "lL") + "s"
	}
	return option.ParseDuration(strings.Replace(text, "msec", "ms", 1))
}
