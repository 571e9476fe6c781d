package signin

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Token is a bearer token.
type Token struct {
	Value string
	// Expires is zero if the token serves until it is refused.
	Expires time.Time
}

// tokenKey is where storage.Credentials have their token.
const tokenKey = "token"

// Credentials returns the token in the form that a provider keeps.
func (t Token) Credentials() storage.Credentials {
	return storage.Credentials{Options: map[string]string{tokenKey: t.Value}, Expires: t.Expires}
}

// Bearer returns the token in what Token.Credentials gave, or "" for nil.
func Bearer(c *storage.Credentials) string {
	if c == nil {
		return ""
	}
	return c.Options[tokenKey]
}

// IsToken reports whether text can stand in a header as a bearer token.
func IsToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}

// ParseToken reads the JSON of an OAuth service, of a machine's own, of Google's IAM or of Azure's command line. The
// value is empty if that holds no token.
func ParseToken(data []byte) Token {
	var answer struct {
		OAuthToken  string `json:"access_token"`
		AccessToken string `json:"accessToken"`
		// Services give these as numbers or as text.
		ExpiresIn  any       `json:"expires_in"`
		ExpiresOn  any       `json:"expires_on"`
		ExpireTime time.Time `json:"expireTime"`
	}
	_ = json.Unmarshal(data, &answer) // What is not understood stays empty.
	token := Token{Value: cmp.Or(answer.OAuthToken, answer.AccessToken), Expires: answer.ExpireTime}
	// A lifetime comes first, since it does not depend on our clock.
	if seconds := wholeNumber(answer.ExpiresIn); seconds > 0 {
		token.Expires = time.Now().Add(time.Duration(seconds) * time.Second)
	} else if seconds := wholeNumber(answer.ExpiresOn); seconds > 0 {
		token.Expires = time.Unix(seconds, 0)
	}
	return token
}

// wholeNumber returns 0 for anything but a JSON number, or text that is one.
func wholeNumber(value any) int64 {
	switch value := value.(type) {
	case float64:
		return int64(value)
	case string:
		n, _ := json.Number(value).Int64()
		return n
	default:
		return 0
	}
}
