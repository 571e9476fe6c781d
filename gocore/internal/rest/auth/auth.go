package auth

import (
	"context"
	"net/url"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
)

// Request is what a signature covers.
type Request struct {
	Method string
	Host   string
	// Path starts at /v1, and its names have been through FormEncode.
	Path string
	// Query holds values that are not encoded.
	Query map[string]string
	Body  []byte
	// Action is the call's name in DLF's OpenAPI, or empty if it has none there.
	Action string
}

// Provider authenticates requests. It is safe for concurrent use.
type Provider interface {
	// Headers returns the headers for one attempt at a request, under names in lower case.
	Headers(ctx context.Context, request Request) (map[string]string, error)
	// Rejected says that the server did not accept the last credentials.
	Rejected()
}

// New returns the provider that token.provider names. Without that option, the other options decide.
func New(options map[string]string) (Provider, error) {
	given := settings(options)
	name := strings.ToLower(given.get(option.TokenProvider))
	hasDLFKey := given.get(option.DLFTokenLoader)+given.get(option.DLFTokenPath)+given.get(option.DLFKeyID) != ""
	switch {
	case name == "bear", name == "bearer", name == "" && given.get(option.Token) != "":
		if given.get(option.Token) == "" {
			return nil, fault.InvalidArgument.Errorf("token.provider=%s needs the option token", name)
		}
		return fixedHeaders{"authorization": "Bearer " + given.get(option.Token)}, nil
	case name == "dlf", name == "" && hasDLFKey:
		return newDLF(given)
	case name == "":
		return fixedHeaders{}, nil
	default:
		// The value is not quoted, since a token is easily put there by mistake.
		return nil, fault.Unsupported.Errorf("this token.provider is not supported; bear and dlf are")
	}
}

type settings map[string]string

// get drops the blanks around a value, such as the line break after a token that was read from a file.
func (s settings) get(o option.Of[string]) string { return strings.TrimSpace(o.In(s)) }

type fixedHeaders map[string]string

func (h fixedHeaders) Headers(context.Context, Request) (map[string]string, error) { return h, nil }
func (fixedHeaders) Rejected()                                                     {}

var javaFormSpelling = strings.NewReplacer("%2A", "*", "~", "%7E")

// FormEncode spells a name as Java's URLEncoder does, which is the spelling that servers decode and sign.
func FormEncode(name string) string { return javaFormSpelling.Replace(url.QueryEscape(name)) }

// PercentEncode spells a value as RFC 3986 does.
func PercentEncode(value string) string {
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}
