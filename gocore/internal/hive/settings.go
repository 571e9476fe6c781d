package hive

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/hadoopconf"
	"github.com/paimon-go/paimon_go/gocore/internal/hive/hms"
	"github.com/paimon-go/paimon_go/gocore/internal/kerberos"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/retry"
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

// client returns a client of the metastore that the settings name. It makes no request.
func (s *settings) client() (*hms.Client, error) {
	s.refuseWhatWeLack()
	config := hms.Config{
		Addresses: s.addresses(),
		Retry: retry.Policy{
			Attempts:  s.count("hive.metastore.connect.retries", 3),
			FirstWait: s.duration("hive.metastore.client.connect.retry.delay", time.Second),
		},
		Link: hms.Link{
			User:           cmp.Or(hadoopconf.User(), "paimon_go"),
			ActAsUser:      s.flag("hive.metastore.execute.setugi", true),
			Framed:         s.flag("hive.metastore.thrift.framed.transport.enabled", false),
			Compact:        s.flag("hive.metastore.thrift.compact.protocol.enabled", false),
			Timeout:        s.duration("hive.metastore.client.socket.timeout", 10*time.Minute),
			ConnectTimeout: s.duration("hive.metastore.client.connection.timeout", 20*time.Second),
		},
	}
	if s.flag("hive.metastore.sasl.enabled", false) {
		s.addKerberos(&config)
	}
	return hms.New(config), s.err
}

func (s *settings) addKerberos(config *hms.Config) {
	const serviceKey, protectionKey = "hive.metastore.kerberos.principal", "hadoop.rpc.protection"
	service := s.text(serviceKey)
	if service == "" {
		s.fail(fault.InvalidArgument.Errorf("a Hive metastore with Kerberos needs the setting %s, such as hive/_HOST@REALM",
			serviceKey))
	}
	accepted, ok := kerberos.ParseProtection(s.conf.List(protectionKey))
	if !ok {
		s.fail(fault.InvalidArgument.Errorf("the setting %s must be authentication, integrity or privacy", protectionKey))
	}
	login, err := kerberos.NewLogin(s.options)
	if err != nil {
		s.fail(err)
		return
	}
	config.Login = login
	config.Link.Kerberos = hms.Kerberos{Service: service, Source: login.Source, Accepted: accepted}
}

// lacking lists the settings that are refused, with the values under which they ask for nothing.
var lacking = []struct{ key, harmless, feature string }{
	{"hive.metastore.use.SSL", "false", "TLS"},
	{"hive.metastore.client.thrift.transport.mode", "binary", "the HTTP transport"},
	{"hive.metastore.client.auth.mode", "nosasl kerberos", "a login with a password or a token"},
	{"hive.metastore.service.discovery.mode", "", "finding the servers through ZooKeeper"},
	{"hive.metastore.catalog.default", "hive", "another of its catalogs than the one called hive"},
	{option.HiveClientClass.Key, option.HiveClientClass.DefaultText, "a client of its own, as AWS Glue and DLF have"},
}

func (s *settings) refuseWhatWeLack() {
	for _, lacked := range lacking {
		key, value := s.find(lacked.key)
		if value != "" && !slices.Contains(strings.Fields(strings.ToLower(lacked.harmless)), strings.ToLower(value)) {
			s.fail(fault.Unsupported.Errorf("%s=%s is not supported: this client cannot reach a Hive metastore with %s",
				key, value, lacked.feature))
		}
	}
}

func (s *settings) addresses() (addresses []string) {
	uris := s.conf.List(option.URI.Key)
	if len(uris) == 0 {
		key, _ := s.find(urisKey)
		uris = s.conf.List(key)
	}
	if len(uris) == 0 {
		s.fail(fault.InvalidArgument.Errorf("nothing says where the Hive metastore is; set the option %s to "+
			"thrift://host:9083, or %s to the directory of a hive-site.xml that has %s",
			option.URI.Key, option.HiveConfDir.Key, urisKey))
	}
	for _, uri := range uris {
		address, err := parseURI(uri)
		s.fail(err)
		addresses = append(addresses, address)
	}
	return addresses
}

// parseURI returns host:port. It never shows a URI that it cannot take apart, which may hold a password.
func parseURI(uri string) (string, error) {
	const remedy = "write thrift://host:9083, with commas between several"
	parsed, err := url.Parse(uri)
	switch {
	case err != nil || parsed.Hostname() == "" || strings.Trim(parsed.Path, "/") != "" && parsed.Scheme == "thrift":
		return "", fault.InvalidArgument.Errorf("the URI of the Hive metastore is not valid; %s", remedy)
	case parsed.User != nil:
		return "", fault.InvalidArgument.Errorf("the URI of the Hive metastore must not hold a user; %s", remedy)
	case parsed.Scheme == "http" || parsed.Scheme == "https":
		return "", fault.Unsupported.Errorf("the HTTP transport of a Hive metastore is not supported; %s", remedy)
	case parsed.Scheme != "thrift":
		return "", fault.InvalidArgument.Errorf("the URI of the Hive metastore starts with %s://; %s", parsed.Scheme, remedy)
	}
	port := cmp.Or(parsed.Port(), "9083")
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", fault.InvalidArgument.Errorf("the URI of the Hive metastore has the port %s; %s", port, remedy)
	}
	return net.JoinHostPort(parsed.Hostname(), port), nil
}
