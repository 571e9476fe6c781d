package auth

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	jsonType        = "application/json"
	openAPIVersion  = "2026-01-18"
	unsignedPayload = "UNSIGNED-PAYLOAD"
)

// signers are the values of dlf.signing-algorithm. Each returns all the headers to send, the signature among them.
var signers = map[string]func(signing) map[string]string{
	"default":    signDefault,
	"openapi":    signOpenAPI,
	"openapi-v4": signOpenAPIV4,
}

// signing is everything that one signature depends on.
type signing struct {
	Request
	key    *accessKey
	region string
	now    time.Time
	nonce  string
}

func signDefault(s signing) map[string]string {
	const algorithm = "DLF4-HMAC-SHA256"
	moment := s.now.UTC().Format("20060102T150405Z")
	headers := present(map[string]string{
		"content-md5":          s.contentMD5(),
		"content-type":         s.contentType(),
		"x-dlf-content-sha256": unsignedPayload,
		"x-dlf-date":           moment,
		"x-dlf-security-token": s.key.SecurityToken,
		"x-dlf-version":        "v1",
	})
	canonical := lines(s.Method, s.Path, QueryString(s.Query, FormEncode), headerLines(headers)+unsignedPayload)
	signature := s.scopedSignature(lines(algorithm, moment, s.scope(), sha256Hex([]byte(canonical))))
	headers["authorization"] = algorithm + " Credential=" + s.key.ID + "/" + s.scope() + ",Signature=" + signature
	return headers
}

// signOpenAPI signs the path and the query as they are before encoding.
func signOpenAPI(s signing) map[string]string {
	date := s.now.UTC().Format(http.TimeFormat)
	headers := present(map[string]string{
		"x-acs-security-token":    s.key.SecurityToken,
		"x-acs-signature-method":  "HMAC-SHA1",
		"x-acs-signature-nonce":   s.nonce,
		"x-acs-signature-version": "1.0",
		"x-acs-version":           openAPIVersion,
	})
	resource, _ := url.QueryUnescape(s.Path) // FormEncode made it, so it decodes.
	if len(s.Query) > 0 {
		resource += "?" + QueryString(s.Query, func(value string) string { return value })
	}
	text := lines(s.Method, jsonType, s.contentMD5(), s.contentType(), date, headerLines(headers)+resource)
	signature := base64.StdEncoding.EncodeToString(mac(sha1.New, []byte(s.key.Secret), text))
	headers["accept"] = jsonType
	headers["content-md5"] = s.contentMD5()
	headers["content-type"] = s.contentType()
	headers["date"] = date
	headers["authorization"] = "acs " + s.key.ID + ":" + signature
	return present(headers)
}

func signOpenAPIV4(s signing) map[string]string {
	const algorithm = "ACS4-HMAC-SHA256"
	payload := sha256Hex(s.Body)
	headers := present(map[string]string{
		"content-type":          s.contentType(),
		"host":                  s.Host,
		"x-acs-action":          s.Action,
		"x-acs-content-sha256":  payload,
		"x-acs-date":            s.now.UTC().Format(time.RFC3339),
		"x-acs-security-token":  s.key.SecurityToken,
		"x-acs-signature-nonce": s.nonce,
		"x-acs-version":         openAPIVersion,
	})
	names := strings.Join(slices.Sorted(maps.Keys(headers)), ";")
	canonical := lines(s.Method, s.Path, QueryString(s.Query, PercentEncode), headerLines(headers), names, payload)
	signature := s.scopedSignature(lines(algorithm, sha256Hex([]byte(canonical))))
	headers["authorization"] = algorithm + " Credential=" + s.key.ID + "/" + s.scope() +
		",SignedHeaders=" + names + ",Signature=" + signature
	return headers
}

func (s signing) contentType() string {
	if len(s.Body) == 0 {
		return ""
	}
	return jsonType
}

func (s signing) contentMD5() string {
	if len(s.Body) == 0 {
		return ""
	}
	sum := md5.Sum(s.Body)
	return base64.StdEncoding.EncodeToString(sum[:])
}

func (s signing) scope() string {
	return s.now.UTC().Format("20060102") + "/" + s.region + "/DlfNext/aliyun_v4_request"
}

// scopedSignature signs with a key that is derived from the secret through each part of the scope in turn.
func (s signing) scopedSignature(text string) string {
	key := []byte("aliyun_v4" + s.key.Secret)
	for part := range strings.SplitSeq(s.scope(), "/") {
		key = mac(sha256.New, key, part)
	}
	return hex.EncodeToString(mac(sha256.New, key, text))
}

// QueryString joins parameters in the order of their names. No value may be empty: the signers differ on those.
func QueryString(query map[string]string, encode func(string) string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(query)) {
		pairs = append(pairs, name+"="+encode(query[name]))
	}
	return strings.Join(pairs, "&")
}

// present drops the headers that have no value.
func present(headers map[string]string) map[string]string {
	maps.DeleteFunc(headers, func(_, value string) bool { return value == "" })
	return headers
}

// headerLines gives a line for each header, in the order of their names. The last line ends in a newline too.
func headerLines(headers map[string]string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		text.WriteString(name + ":" + headers[name] + "\n")
	}
	return text.String()
}

func lines(parts ...string) string { return strings.Join(parts, "\n") }

func sha256Hex(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func mac(algorithm func() hash.Hash, key []byte, text string) []byte {
	h := hmac.New(algorithm, key)
	h.Write([]byte(text))
	return h.Sum(nil)
}
