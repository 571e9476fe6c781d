package directory

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

const maxPatternBytes = 4096

// patterns chooses paths, which are relative to the base. Globs become regular expressions, because Go matches those
// in linear time, and a matcher that backtracks can take for ever over *a*a*a*a*b.
type patterns struct {
	// Either is nil if it has no glob.
	include, exclude *regexp.Regexp
}

func compilePatterns(include, exclude []string) (p patterns, err error) {
	p.include, err = compileGlobs("include", include)
	if err == nil {
		p.exclude, err = compileGlobs("exclude", exclude)
	}
	return p, err
}

// skips reports whether all that lies in a folder, whose path ends in a slash, is excluded.
func (p patterns) skips(folder string) bool { return p.exclude != nil && p.exclude.MatchString(folder) }

// admits reports whether a file is listed.
func (p patterns) admits(folder, name string) bool {
	return (p.include == nil || p.include.MatchString(folder+name)) &&
		(p.exclude == nil || !p.exclude.MatchString(folder+name))
}

func compileGlobs(role string, globs []string) (*regexp.Regexp, error) {
	if len(globs) == 0 {
		return nil, nil
	}
	expressions := make([]string, len(globs))
	for i, glob := range globs {
		var err error
		expressions[i], err = expressionOf(glob, role == "exclude")
		if err != nil {
			return nil, fault.InvalidArgument.Errorf("the %s pattern %.200q is not a usable glob: %w", role, glob, err)
		}
	}
	compiled, err := regexp.Compile(`(?s)^(?:` + strings.Join(expressions, "|") + `)$`)
	if err != nil {
		return nil, fault.InvalidArgument.Errorf("the %s patterns are too many or too deeply nested; simplify them", role)
	}
	return compiled, nil
}

// expressionOf translates a glob. It also covers what lies in a folder that it matches, if it ends in a slash or in
// a plain name, or if anyFolder is set.
func expressionOf(glob string, anyFolder bool) (string, error) {
	body, onlyFolders := strings.CutSuffix(glob, "/")
	anchored := strings.Contains(body, "/")
	body = strings.TrimPrefix(body, "/")
	parts := strings.Split(body, "/")
	switch {
	case len(glob) > maxPatternBytes:
		return "", fmt.Errorf("it is longer than %d bytes", maxPatternBytes)
	case slices.ContainsFunc(parts, func(part string) bool { return part == "" || part == "." || part == ".." }):
		return "", errors.New(`it has an empty part, "." or ".."; write it relative to the base, as in raw/**/*.jpg`)
	}
	expression, err := translate([]rune(body))
	if !anchored {
		expression = `(?:.*/)?` + expression
	}
	if onlyFolders {
		expression += `/.*`
	} else if anyFolder || !strings.ContainsAny(parts[len(parts)-1], "*?[") {
		expression += `(?:/.*)?`
	}
	return expression, err
}

func translate(glob []rune) (string, error) {
	var out strings.Builder
	braces := 0
	for i := 0; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '*':
			first, startsPart := i, i == 0 || glob[i-1] == '/' || (braces > 0 && strings.ContainsRune("{,", glob[i-1]))
			for i+1 < len(glob) && glob[i+1] == '*' {
				i++
			}
			switch {
			case i == first:
				out.WriteString(`[^/]*`)
			case startsPart && i+1 < len(glob) && glob[i+1] == '/':
				out.WriteString(`(?:.*/)?`)
				i++
			default:
				out.WriteString(`.*`)
			}
		case c == '?':
			out.WriteString(`[^/]`)
		case c == '[':
			class, length, err := translateClass(glob[i:])
			if err != nil {
				return "", err
			}
			out.WriteString(class)
			i += length - 1
		case c == '{':
			out.WriteString(`(?:`)
			braces++
		case c == ',' && braces > 0:
			out.WriteString(`|`)
		case c == '}' && braces > 0:
			out.WriteString(`)`)
			braces--
		case c == '\\' && i+1 == len(glob):
			return "", errors.New("it ends in a backslash; double it")
		case c == '\\':
			i++
			fallthrough
		default:
			out.WriteString(regexp.QuoteMeta(string(glob[i])))
		}
	}
	if braces > 0 {
		return "", errors.New(`a { is not closed; write \{ for the character itself`)
	}
	return out.String(), nil
}

// translateClass translates the [...] that starts a glob, and says how long that is. No class matches a slash.
func translateClass(glob []rune) (_ string, length int, _ error) {
	var ranges strings.Builder
	add := func(low, high rune) {
		if low <= high {
			fmt.Fprintf(&ranges, `\x{%x}-\x{%x}`, low, high)
		}
	}
	i := 1
	if i < len(glob) && (glob[i] == '!' || glob[i] == '^') {
		ranges.WriteString("^/")
		i++
	}
	next := func() rune {
		if glob[i] == '\\' && i+1 < len(glob) {
			i++
		}
		i++
		return glob[i-1]
	}
	for first := i; i < len(glob); {
		if glob[i] == ']' && i > first {
			return "[" + ranges.String() + "]", i + 1, nil
		}
		if glob[i] == '[' && i+1 < len(glob) && glob[i+1] == ':' {
			return "", 0, errors.New("named classes such as [:digit:] are not supported; write a range such as 0-9")
		}
		low := next()
		high := low
		if i+1 < len(glob) && glob[i] == '-' && glob[i+1] != ']' {
			i++
			high = next()
		}
		if low > high || (low == '/' && high == '/' && first == 1) {
			return "", 0, errors.New("a [...] holds a slash, or a range that runs backwards")
		}
		add(low, min(high, '/'-1))
		add(max(low, '/'+1), high)
	}
	return "", 0, errors.New(`a [ is not closed; write \[ for the character itself`)
}
