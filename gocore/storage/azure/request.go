package azure

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/objectstore"
	"github.com/paimon-go/paimon_go/gocore/internal/signin"
)

const apiVersion = "2023-11-03"

// call is a request to the container, or to one of its blobs.
type call struct {
	method string
	// blob is empty for the container.
	blob string
	// verbatim keeps the dots that end names in it.
	verbatim bool
	query    url.Values
	// header has its names in lower case, and they are sent so: the store keeps the case of the names of metadata.
	header map[string]string
	body   []byte
}

// open returns a successful answer, whose body the caller must close.
func (c *client) open(ctx context.Context, k call) (*http.Response, error) {
	if name := k.blob + k.query.Get("prefix"); hasBackslash(name) {
		return nil, fault.InvalidArgument.Errorf("cannot reach abfs://%s/%s: Azure would take its backslash for a slash",
			c.bucket, name)
	}
	header := map[string]string{"x-ms-version": apiVersion}
	maps.Copy(header, k.header)
	k.header = header
	target := c.authorize(k)
	request, err := http.NewRequestWithContext(ctx, k.method, target.String(), bytes.NewReader(k.body))
	if err != nil {
		return nil, err
	}
	for name, value := range header {
		request.Header[name] = []string{value}
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer objectstore.Drain(response)
		return nil, c.refusal(response)
	}
	return response, nil
}

func hasBackslash(name string) bool { return strings.Contains(name, `\`) }

// send is open for a call whose answer has no body.
func (c *client) send(ctx context.Context, k call) (http.Header, error) {
	response, err := c.open(ctx, k) //nolint:bodyclose // Drain closes it.
	if err != nil {
		return nil, err
	}
	defer objectstore.Drain(response)
	return response.Header, nil
}

// authorize adds the date and the credentials to a call's header, and returns its URL.
func (c *client) authorize(k call) *url.URL {
	target := c.service
	target.Path += "/" + c.place.container
	if k.verbatim {
		target.Path += "/" + k.blob
	} else if k.blob != "" {
		target.Path += "/" + storedName(k.blob)
	}
	target.RawPath = escapePath(target.Path)
	target.RawQuery = strings.Trim(encodeQuery(k.query)+"&"+c.signature, "&")
	k.header["x-ms-date"] = time.Now().Add(c.clockLag).UTC().Format(http.TimeFormat)
	if c.key != "" {
		mac := hmac.New(sha256.New, []byte(c.key))
		mac.Write([]byte(textToSign(k, c.signer(), target.RawPath)))
		k.header["Authorization"] = "SharedKey " + c.signer() + ":" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	} else if c.token != nil {
		k.header["Authorization"] = "Bearer " + signin.Bearer(c.token)
	}
	return &target
}

// textToSign is that of the scheme Shared Key: the method, eleven standard headers in a fixed order, the store's own
// headers, and then the resource with its parameters.
func textToSign(k call, account, escapedPath string) string {
	var length string
	if len(k.body) > 0 {
		length = strconv.Itoa(len(k.body))
	}
	h := k.header
	lines := []string{
		k.method, h["content-encoding"], h["content-language"], length, h["content-md5"], h["content-type"], h["date"],
		h["if-modified-since"], h["if-match"], h["if-none-match"], h["if-unmodified-since"], h["range"],
	}
	for _, name := range slices.Sorted(maps.Keys(h)) {
		if strings.HasPrefix(name, "x-ms-") {
			lines = append(lines, name+":"+h[name])
		}
	}
	lines = append(lines, "/"+account+escapedPath)
	for _, name := range slices.Sorted(maps.Keys(k.query)) {
		lines = append(lines, name+":"+k.query.Get(name))
	}
	return strings.Join(lines, "\n")
}

// escapePath leaves only what no server or proxy would spell otherwise, since the path is signed as it is sent.
func escapePath(path string) string {
	return strings.ReplaceAll(withoutPlus(url.QueryEscape(path)), "%2F", "/")
}

func encodeQuery(query url.Values) string { return withoutPlus(query.Encode()) }

func withoutPlus(escaped string) string { return strings.ReplaceAll(escaped, "+", "%20") }
