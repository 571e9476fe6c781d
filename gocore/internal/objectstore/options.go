package objectstore

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Options finds a store's options under any of its prefixes, with dots, dashes or capitals between their words. It
// keeps the first error, and never shows a value, which may be a credential in the wrong place.
type Options struct {
	prefixes []string
	// layers map each name, less its prefix and its punctuation, to its key and value.
	layers []map[string][2]string
	err    error
}

// Declared is an option of the registry, which has its key and its aliases.
type Declared interface{ Names() []string }

// ReadOptions takes layers of options. The first layer that has an option wins, and within it the first prefix.
func ReadOptions(prefixes []string, layers ...map[string]string) *Options {
	p := &Options{prefixes: prefixes}
	for _, options := range layers {
		layer := map[string][2]string{}
		for _, prefix := range slices.Backward(prefixes) {
			for _, key := range slices.Sorted(maps.Keys(options)) {
				value := strings.TrimSpace(options[key])
				if name, ok := strings.CutPrefix(key, prefix); ok && value != "" {
					layer[bareName(name)] = [2]string{key, value}
				}
			}
		}
		p.layers = append(p.layers, layer)
	}
	return p
}

var punctuation = strings.NewReplacer(".", "", "-", "", "_", "")

func bareName(name string) string { return strings.ToLower(punctuation.Replace(name)) }

// Find returns an option's key as it was given, and its value. Both are empty if it is not set, or name is nil.
func (p *Options) Find(name Declared) (key, value string) {
	if name == nil {
		return "", ""
	}
	for _, layer := range p.layers {
		for _, spelling := range name.Names() {
			if given, ok := layer[bareName(p.unprefixed(spelling))]; ok {
				return given[0], given[1]
			}
		}
	}
	return "", ""
}

func (p *Options) unprefixed(key string) string {
	for _, prefix := range p.prefixes {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			return name
		}
	}
	return key
}

// Text returns "" for an option that is not set.
func (p *Options) Text(name Declared) string {
	_, value := p.Find(name)
	return value
}

// Err returns the first error.
func (p *Options) Err() error { return p.err }

// Refuse notes that an option is wrong. wanted completes the words "must be".
func (p *Options) Refuse(key, wanted string) {
	p.err = cmp.Or(p.err, fault.InvalidArgument.Errorf("the option %s must be %s", key, wanted))
}

// Flag reads true or false.
func (p *Options) Flag(name Declared, fallback bool) bool {
	key, value := p.Find(name)
	if key == "" {
		return fallback
	}
	value = strings.ToLower(value)
	if value != "true" && value != "false" {
		p.Refuse(key, "true or false")
	}
	return value == "true"
}

// Endpoint reads a URL. A bare host gets https if tls is set, and otherwise http.
func (p *Options) Endpoint(name Declared, tls bool) string {
	key, value := p.Find(name)
	switch {
	case key == "":
		return ""
	case strings.Contains(value, "://"):
	case tls:
		value = "https://" + value
	default:
		value = "http://" + value
	}
	if !IsEndpoint(value) {
		p.Refuse(key, "a URL such as https://host:9000, without credentials or a query")
	}
	return value
}

// IsEndpoint reports whether text is an HTTP URL that errors may show.
func IsEndpoint(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" &&
		!strings.ContainsAny(text, "@?#")
}

// bounded reads an option whose value must lie from least to most.
func bounded[T ~int64](
	p *Options, name Declared, parse func(string) (T, bool), least, most, fallback T, wanted string,
) T {
	key, text := p.Find(name)
	if key == "" {
		return fallback
	}
	if value, ok := parse(text); ok && least <= value && value <= most {
		return value
	}
	p.Refuse(key, wanted)
	return fallback
}

// largest bounds every count, size in bytes and duration in milliseconds.
const largest = 1 << 30

// Count reads a whole number above 0.
func (p *Options) Count(name Declared, fallback int64) int {
	return p.count(name, 1, fallback, "a whole number above 0")
}

func (p *Options) count(name Declared, least, fallback int64, wanted string) int {
	parse := func(text string) (int64, bool) {
		n, err := strconv.ParseInt(text, 10, 64)
		return n, err == nil
	}
	return int(bounded(p, name, parse, least, largest, fallback, wanted))
}

func (p *Options) size(name Declared, least, fallback int64, wanted string) int {
	return int(bounded(p, name, spec.ParseSize, least, largest, fallback, wanted))
}

func (p *Options) duration(name Declared, fallback time.Duration) time.Duration {
	return bounded(p, name, spec.ParseDuration, time.Millisecond, largest*time.Millisecond, fallback,
		"a duration such as 500ms or 30s")
}
