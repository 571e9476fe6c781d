package spec

import (
	"maps"
	"regexp"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/internal/option"
)

// Mask stands in for a credential.
const Mask = "******"

var (
	secretKey = regexp.MustCompile(`(?i)secret|password|passwd|credential|authorization|token|` +
		`(access|account|api|private|encryption|provided|sse)[-._]?key|connection[-._]?string|` +
		`(^|[-._])sas([-._]|$)|jaas|^header\.`)
	// columnOption matches options that hold a column's name, which may be anything.
	columnOption = regexp.MustCompile(`^(fields|file-index)\.`)
	// secretValue matches the password in a URL, and a password or signature among its parameters.
	secretValue = regexp.MustCompile(
		`(?i)(://[^/:@\s]*:)[^/@\s]+(@)|([?&;][\w-]*(?:password|pwd|sig|signature|token)=)[^&;\s]+`)
	// plainJDBC matches a JDBC URL up to its parameters, if that names only a file, or hosts and a database.
	plainJDBC = regexp.MustCompile(
		`(?i)^jdbc:(sqlite:[^;]*|\w+:(//(([\w.-]*|\[[\da-f:.]+\])(:\d+)?,?)+/)?[\pL\d_.%$-]*)$`)
	// fromSecretOn matches the rest of a JDBC URL's parameters, since a password may hold an & that was not escaped.
	fromSecretOn = regexp.MustCompile(`(?is)((?:password|passwd|pwd|secret|token)=?).*`)
)

// IsCredential reports whether an option's value must never be shown.
func IsCredential(key string) bool {
	if columnOption.MatchString(key) {
		return false
	}
	// A credential under a misspelt key is a credential still.
	return secretKey.MatchString(key) || secretKey.MatchString(option.NearMiss(key))
}

// WithoutSecrets is Masked that leaves out the options which are credentials.
func (o Options) WithoutSecrets() Options {
	shown := o.Masked()
	maps.DeleteFunc(shown, func(key, _ string) bool { return IsCredential(key) })
	return shown
}

// Masked returns a copy of o with Mask in place of each credential, those inside URLs included.
func (o Options) Masked() Options {
	shown := make(Options, len(o))
	for key, value := range o {
		if IsCredential(key) {
			shown[key] = Mask
		} else {
			shown[key] = MaskURLs(value)
		}
	}
	return shown
}

// MaskURLs returns text with Mask in place of the passwords and signatures of any URLs in it.
func MaskURLs(text string) string {
	if url := strings.TrimSpace(text); strings.EqualFold(url[:min(len(url), len("jdbc:"))], "jdbc:") {
		text = maskJDBC(url)
	}
	return secretValue.ReplaceAllString(text, "${1}${3}"+Mask+"${2}")
}

// maskJDBC hides all of a URL that is not plain. Drivers put passwords in many places, and in a malformed URL any part
// may be a piece of one.
func maskJDBC(url string) string {
	place, _, _ := strings.Cut(url, "?")
	parameters := url[len(place):]
	if !plainJDBC.MatchString(place) || strings.Contains(parameters, "@") {
		return Mask
	}
	return place + fromSecretOn.ReplaceAllString(parameters, "${1}"+Mask)
}
