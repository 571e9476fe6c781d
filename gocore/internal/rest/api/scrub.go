package api

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

const (
	maxMessageBytes = 1000
	// minSecretBytes keeps a token of a letter or two from blotting out every word of a message.
	minSecretBytes = 4
)

// setting matches key=value and "key": "value", as servers print options.
var setting = regexp.MustCompile(`([\w.-]+)(=|"\s*:\s*")([^\s,;&"})]+)`)

// scrub makes a server's words fit to be shown.
func (c *Client) scrub(text string, sent http.Header) string {
	for _, secret := range c.secrets(sent) {
		text = strings.ReplaceAll(text, secret, spec.Mask)
	}
	text = setting.ReplaceAllStringFunc(spec.MaskURLs(text), func(pair string) string {
		parts := setting.FindStringSubmatch(pair)
		if spec.IsCredential(parts[1]) {
			return parts[1] + parts[2] + spec.Mask
		}
		return pair
	})
	if len(text) > maxMessageBytes {
		text = text[:maxMessageBytes] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// secrets lists the credentials among the options and the headers, the longest first.
func (c *Client) secrets(sent http.Header) []string {
	var secrets []string
	for key, value := range c.options {
		choosesSource := key == option.TokenProvider.Key || strings.HasPrefix(key, "dlf.token-")
		if spec.IsCredential(key) && !choosesSource {
			value = strings.TrimSpace(value)
			_, afterScheme, _ := strings.Cut(value, " ")
			secrets = append(secrets, value, afterScheme)
		}
	}
	for name := range sent {
		if spec.IsCredential(name) || name == "Cookie" {
			_, afterScheme, _ := strings.Cut(sent.Get(name), " ")
			secrets = append(secrets, sent.Get(name), afterScheme)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < minSecretBytes })
}
