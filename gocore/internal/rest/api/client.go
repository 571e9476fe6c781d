package api

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/auth"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Patience is how long a client waits.
type Patience struct {
	// Answer bounds one attempt, and a wait that the server asks for.
	Answer time.Duration
	// FirstRetry is the wait after a busy server's first refusal. It doubles with each one.
	FirstRetry time.Duration
}

// DefaultPatience is Java's.
var DefaultPatience = Patience{Answer: 3 * time.Minute, FirstRetry: time.Second}

// Client talks to one warehouse of one server. It is safe for concurrent use.
type Client struct {
	server   *url.URL
	auth     auth.Provider
	patience Patience
	options  spec.Options
	headers  http.Header
}

// Connect asks the server for its configuration. The options take Java's keys.
func Connect(ctx context.Context, options spec.Options, patience Patience) (*Client, error) {
	server, err := parseURI(option.URI.In(options))
	if err != nil {
		return nil, err
	}
	provider, err := auth.New(options)
	if err != nil {
		return nil, err
	}
	c := &Client{server: server, auth: provider, patience: patience}
	c.use(options)
	var config struct{ Defaults, Overrides map[string]*string }
	ask := get("GetConfig", "/v1/config", "give its configuration")
	if warehouse := option.Warehouse.In(options); warehouse != "" {
		ask.query = map[string]string{"warehouse": warehouse}
		ask.purpose = "open the warehouse " + spec.MaskURLs(warehouse)
	}
	if err := c.do(ctx, ask, &config); err != nil {
		if Code(err) == http.StatusNotFound {
			return nil, fmt.Errorf("%w; check the options uri and warehouse", err)
		}
		return nil, err
	}
	merged := spec.Options{}
	layOver(merged, config.Defaults)
	maps.Copy(merged, options)
	layOver(merged, config.Overrides)
	c.use(merged)
	return c, nil
}

// layOver sets options, and removes those that are null.
func layOver(options spec.Options, layer map[string]*string) {
	for key, value := range layer {
		if value == nil {
			delete(options, key)
		} else {
			options[key] = *value
		}
	}
}

func (c *Client) use(options spec.Options) {
	c.options = options
	c.headers = http.Header{"User-Agent": {"paimon_go"}}
	for key, value := range options {
		if name, ok := strings.CutPrefix(key, option.HeaderPrefix); ok {
			c.headers.Set(name, strings.TrimSpace(value))
		}
	}
}

var hasScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*://`)

// parseURI takes a missing scheme for http, as Java does. It never quotes a bad URI, which may hold a password.
func parseURI(uri string) (*url.URL, error) {
	uri = strings.TrimRight(strings.TrimSpace(uri), "/")
	if uri == "" {
		return nil, fault.InvalidArgument.Errorf("metastore=rest needs the option uri, such as https://host:8080")
	}
	if !hasScheme.MatchString(uri) {
		uri = "http://" + uri
	}
	server, err := url.Parse(uri)
	if err != nil || server.Hostname() == "" || (server.Scheme != "http" && server.Scheme != "https") {
		return nil, fault.InvalidArgument.Errorf("the uri of a REST catalog must be a URL such as https://host:8080")
	}
	if server.User != nil || strings.ContainsAny(uri, "?#") {
		return nil, fault.InvalidArgument.Errorf("the uri of a REST catalog can hold no user, password or parameter; " +
			"use the options token, warehouse and header.*")
	}
	return server, nil
}

// Options returns the user's options between the server's defaults and its overrides, credentials included.
func (c *Client) Options() spec.Options { return c.options.With(nil) }

// String returns the server's URL.
func (c *Client) String() string { return c.server.String() }

// path encodes the parts of a path below the warehouse's prefix.
func (c *Client) path(parts ...string) string {
	path := "/v1"
	if prefix := option.RESTPrefix.In(c.options); prefix != "" {
		path += "/" + auth.FormEncode(prefix)
	}
	for _, part := range parts {
		path += "/" + auth.FormEncode(part)
	}
	return path
}
