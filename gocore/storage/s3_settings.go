package storage

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// s3Settings are the parsed options. Equal settings share their connections.
type s3Settings struct {
	endpoint, region                  string
	pathStyle, pathStyleSet           bool
	accessKey, secretKey, token       string
	roleARN                           string
	anonymous                         bool
	encryption                        types.ServerSideEncryption
	encryptionKey                     string
	connections, attempts             int
	connectTimeout, silence, firstNap time.Duration
	readAhead, partSize               int
}

// s3Prefixes are Java's and then pypaimon's. The first wins.
var s3Prefixes = []string{"s3.", "s3a.", "fs.s3a.", "fs.s3."}

// optionParser finds an option under any prefix, with dots or dashes between its words. It keeps the first error.
type optionParser struct {
	// options maps each name, less its prefix and its punctuation, to its key and value.
	options map[string][2]string
	err     error
}

var punctuation = strings.NewReplacer(".", "", "-", "", "_", "")

func bareName(name string) string { return strings.ToLower(punctuation.Replace(name)) }

func s3Options(options map[string]string) *optionParser {
	p := &optionParser{options: map[string][2]string{}}
	for _, prefix := range slices.Backward(s3Prefixes) {
		for _, key := range slices.Sorted(maps.Keys(options)) {
			if name, ok := strings.CutPrefix(key, prefix); ok && strings.TrimSpace(options[key]) != "" {
				p.options[bareName(name)] = [2]string{key, strings.TrimSpace(options[key])}
			}
		}
	}
	return p
}

func (p *optionParser) find(names ...string) (key, value string) {
	for _, name := range names {
		if option, ok := p.options[bareName(name)]; ok {
			return option[0], option[1]
		}
	}
	return "", ""
}

func (p *optionParser) text(names ...string) string {
	_, value := p.find(names...)
	return value
}

// refuse leaves the value out, since it may be a credential in the wrong place.
func (p *optionParser) refuse(key, wanted string) {
	p.err = cmp.Or(p.err, fault.InvalidArgument.Errorf("the option %s must be %s", key, wanted))
}

func (p *optionParser) flag(name string, fallback bool) bool {
	key, value := p.find(name)
	if key == "" {
		return fallback
	}
	if value = strings.ToLower(value); value != "true" && value != "false" {
		p.refuse(key, "true or false")
	}
	return value == "true"
}

// bounded reads an option whose value must lie from least to most.
func bounded[T ~int64](
	p *optionParser, name string, parse func(string) (T, bool), least, most, fallback T, wanted string,
) T {
	key, text := p.find(name)
	if key == "" {
		return fallback
	}
	if value, ok := parse(text); ok && least <= value && value <= most {
		return value
	}
	p.refuse(key, wanted)
	return fallback
}

// largest bounds every count, size in bytes and duration in milliseconds.
const largest = 1 << 30

func (p *optionParser) count(name string, least, fallback int64, wanted string) int {
	parse := func(text string) (int64, bool) {
		n, err := strconv.ParseInt(text, 10, 64)
		return n, err == nil
	}
	return int(bounded(p, name, parse, least, largest, fallback, wanted))
}

func (p *optionParser) size(name string, least, fallback int64, wanted string) int {
	return int(bounded(p, name, spec.ParseSize, least, largest, fallback, wanted))
}

func (p *optionParser) duration(name string, fallback time.Duration) time.Duration {
	return bounded(p, name, spec.ParseDuration, time.Millisecond, largest*time.Millisecond, fallback,
		"a duration such as 500ms or 30s")
}

func (p *optionParser) settings() (s3Settings, error) {
	anonymous := strings.HasSuffix(p.text("aws.credentials.provider"), ".AnonymousAWSCredentialsProvider")
	s := s3Settings{
		endpoint:       p.endpoint(),
		region:         p.text("region", "endpoint.region"),
		accessKey:      p.text("access-key", "access-key-id"),
		secretKey:      p.text("secret-key", "secret-access-key", "access-key-secret"),
		token:          p.text("session-token", "security-token"),
		roleARN:        p.text("assumed.role.arn"),
		anonymous:      p.flag("anonymous", anonymous),
		encryption:     p.encryption(),
		encryptionKey:  p.text("encryption.key", "server-side-encryption.key"),
		connections:    p.count("connection.maximum", 1, 64, "a whole number above 0"),
		attempts:       1 + p.count("retry.limit", 0, 7, "a whole number"),
		firstNap:       p.duration("retry.interval", 50*time.Millisecond),
		connectTimeout: p.duration("connection.establish.timeout", 5*time.Second),
		silence:        p.duration("connection.timeout", 30*time.Second),
		readAhead:      p.size("readahead.range", 1<<10, 2<<20, "a size from 1K to 1G"),
		partSize:       p.size("multipart.size", 5<<20, 16<<20, "a size from 5M to 1G"),
	}
	if s.pathStyleSet = p.text("path.style.access") != ""; s.pathStyleSet {
		s.pathStyle = p.flag("path.style.access", false)
	}
	if (s.accessKey == "") != (s.secretKey == "") || (s.token != "" && s.accessKey == "") {
		return s, fault.InvalidArgument.Errorf("give both of the options s3.access-key and s3.secret-key, or neither")
	}
	return s, p.err
}

func (p *optionParser) endpoint() string {
	key, value := p.find("endpoint")
	if key == "" {
		return ""
	}
	if !strings.Contains(value, "://") {
		scheme := "http://"
		if p.flag("connection.ssl.enabled", true) {
			scheme = "https://"
		}
		value = scheme + value
	}
	if !isEndpoint(value) {
		p.refuse(key, "a URL such as https://host:9000, without credentials or a query")
	}
	return value
}

func isEndpoint(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" &&
		!strings.ContainsAny(text, "@?#")
}

func (p *optionParser) encryption() types.ServerSideEncryption {
	switch key, value := p.find("encryption.algorithm", "server-side-encryption-algorithm"); strings.ToUpper(value) {
	case "":
		return ""
	case "AES256", "SSE-S3":
		return types.ServerSideEncryptionAes256
	case "SSE-KMS":
		return types.ServerSideEncryptionAwsKms
	case "DSSE-KMS":
		return types.ServerSideEncryptionAwsKmsDsse
	default:
		p.err = cmp.Or(p.err, fault.Unsupported.Errorf("the option %s supports only AES256, SSE-KMS and DSSE-KMS", key))
		return ""
	}
}
