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
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/retry"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// s3Settings are the parsed options. Equal settings share their connections.
type s3Settings struct {
	s3Identity
	s3Tuning
	endpoint, region        string
	pathStyle, pathStyleSet bool
	requesterPays           bool
	encryption              types.ServerSideEncryption
	encryptionKey           string
}

// s3Identity is who signs the requests. Its parts come from one source: a token fits only its own keys.
type s3Identity struct {
	accessKey, secretKey, token string
	roleARN                     string
	anonymous                   bool
}

// findsCredentials reports whether the SDK gets the credentials from somewhere, and so might get newer ones.
func (i s3Identity) findsCredentials() bool {
	return !i.anonymous && (i.accessKey == "" || i.roleARN != "")
}

// s3Tuning is the part of the settings that stays the same when credentials are renewed.
type s3Tuning struct {
	connections             int
	retries                 retry.Policy
	connectTimeout, silence time.Duration
	readAhead, partSize     int
	batchDelete             bool
}

// s3OptionSet has layers of options, of which the first wins. A layer maps each name, less its prefix and its
// punctuation, to its key and value.
type s3OptionSet []map[string][2]string

var punctuation = strings.NewReplacer(".", "", "-", "", "_", "")

func bareName(name string) string { return strings.ToLower(punctuation.Replace(name)) }

func s3Options(options map[string]string) s3OptionSet {
	layer := map[string][2]string{}
	for _, prefix := range slices.Backward(option.S3Prefixes) {
		for _, key := range slices.Sorted(maps.Keys(options)) {
			if name, ok := strings.CutPrefix(key, prefix); ok && strings.TrimSpace(options[key]) != "" {
				layer[bareName(name)] = [2]string{key, strings.TrimSpace(options[key])}
			}
		}
	}
	return s3OptionSet{layer}
}

func (o s3OptionSet) under(above s3OptionSet) s3OptionSet { return slices.Concat(above, o) }

// optionParser finds an option under any prefix, with dots or dashes between its words. It keeps the first error.
type optionParser struct {
	options s3OptionSet
	err     error
}

// declared is an option of the registry, which has its key and its aliases.
type declared interface{ Names() []string }

func (p *optionParser) find(name declared) (key, value string) {
	for _, layer := range p.options {
		for _, spelling := range name.Names() {
			_, unprefixed, _ := option.CutS3Prefix(spelling)
			if given, ok := layer[bareName(unprefixed)]; ok {
				return given[0], given[1]
			}
		}
	}
	return "", ""
}

func (p *optionParser) text(name declared) string {
	_, value := p.find(name)
	return value
}

// refuse leaves the value out, since it may be a credential in the wrong place.
func (p *optionParser) refuse(key, wanted string) {
	p.err = cmp.Or(p.err, fault.InvalidArgument.Errorf("the option %s must be %s", key, wanted))
}

func (p *optionParser) flag(name declared, fallback bool) bool {
	key, value := p.find(name)
	if key == "" {
		return fallback
	}
	value = strings.ToLower(value)
	if value != "true" && value != "false" {
		p.refuse(key, "true or false")
	}
	return value == "true"
}

// bounded reads an option whose value must lie from least to most.
func bounded[T ~int64](
	p *optionParser, name declared, parse func(string) (T, bool), least, most, fallback T, wanted string,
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

func (p *optionParser) count(name declared, least, fallback int64, wanted string) int {
	parse := func(text string) (int64, bool) {
		n, err := strconv.ParseInt(text, 10, 64)
		return n, err == nil
	}
	return int(bounded(p, name, parse, least, largest, fallback, wanted))
}

func (p *optionParser) size(name declared, least, fallback int64, wanted string) int {
	return int(bounded(p, name, spec.ParseSize, least, largest, fallback, wanted))
}

func (p *optionParser) duration(name declared, fallback time.Duration) time.Duration {
	return bounded(p, name, spec.ParseDuration, time.Millisecond, largest*time.Millisecond, fallback,
		"a duration such as 500ms or 30s")
}

func (o s3OptionSet) settings() (s3Settings, error) {
	identity, err := o.identity()
	p := &optionParser{options: o, err: err}
	s := s3Settings{
		s3Identity:    identity,
		s3Tuning:      p.tuning(),
		endpoint:      p.endpoint(),
		region:        p.text(option.S3Region),
		pathStyle:     p.flag(option.S3PathStyle, false),
		pathStyleSet:  p.text(option.S3PathStyle) != "",
		requesterPays: p.flag(option.S3RequesterPays, false),
		encryption:    p.encryption(),
		encryptionKey: p.text(option.S3EncryptionKey),
	}
	return s, p.err
}

// identity comes from the first layer that gives any part of one.
func (o s3OptionSet) identity() (s3Identity, error) {
	p := &optionParser{options: o[:1]}
	anonymous := strings.HasSuffix(p.text(option.S3Credentials), ".AnonymousAWSCredentialsProvider")
	i := s3Identity{
		accessKey: p.text(option.S3AccessKey),
		secretKey: p.text(option.S3SecretKey),
		token:     p.text(option.S3Token),
		roleARN:   p.text(option.S3Role),
		anonymous: p.flag(option.S3Anonymous, anonymous),
	}
	switch {
	case i == s3Identity{} && len(o) > 1:
		return o[1:].identity()
	case (i.accessKey == "") != (i.secretKey == ""), i.token != "" && i.accessKey == "":
		return i, fault.InvalidArgument.Errorf("give both of the options s3.access-key and s3.secret-key, or neither")
	default:
		return i, p.err
	}
}

func (p *optionParser) tuning() s3Tuning {
	return s3Tuning{
		connections: p.count(option.S3Connections, 1, 64, "a whole number above 0"),
		retries: retry.Policy{
			Attempts:  1 + p.count(option.S3Retries, 0, 7, "a whole number"),
			FirstWait: p.duration(option.S3RetryInterval, 50*time.Millisecond),
		},
		connectTimeout: p.duration(option.S3ConnectTimeout, 5*time.Second),
		silence:        p.duration(option.S3Timeout, 30*time.Second),
		readAhead:      p.size(option.S3ReadAhead, 1<<10, 2<<20, "a size from 1K to 1G"),
		partSize:       p.size(option.S3PartSize, 5<<20, 16<<20, "a size from 5M to 1G"),
		batchDelete:    p.flag(option.S3BatchDelete, true),
	}
}

func (p *optionParser) endpoint() string {
	key, value := p.find(option.S3Endpoint)
	if key == "" {
		return ""
	}
	if !strings.Contains(value, "://") {
		scheme := "http://"
		if p.flag(option.S3SSL, true) {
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
	switch key, value := p.find(option.S3Encryption); strings.ToUpper(value) {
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
