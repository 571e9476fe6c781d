package hive

import (
	"cmp"
	"net"
	"net/url"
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
)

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
