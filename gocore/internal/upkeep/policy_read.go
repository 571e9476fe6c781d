package upkeep

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/paimon-go/paimon_go/gocore/instant"
	"github.com/paimon-go/paimon_go/gocore/internal/bom"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/spelling"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// The keys of a policy that are not a table's options.
const (
	excludeKey = "exclude"
	ruleKey    = "rule"
	tablesKey  = "tables"
	skipKey    = "skip"
	tagsKey    = "tags-older-than"
	orphansKey = "orphans-older-than"
)

// policyOptions are the options that a rule may set. Any other could change where files are looked for, or what a
// compaction stores.
var policyOptions = []*option.Option{
	option.PartitionLifetime.Option, option.PartitionExpiryStrategy.Option, option.PartitionTimeFormat.Option,
	option.PartitionTimePattern.Option, option.PartitionExpiryLimit.Option, option.PartitionExpiryBatch.Option,
	option.PartitionTypedTimes.Option, option.MinFiles.Option, option.TargetFileSize.Option,
	option.SnapshotsMin.Option, option.SnapshotsMax.Option, option.SnapshotTime.Option,
	option.ChangelogsMin.Option, option.ChangelogsMax.Option, option.ChangelogTime.Option,
	option.ConsumerLifetime.Option, option.CleanEmptyDirectories.Option,
}

const mostPolicyBytes = 1 << 20

// ReadPolicy reads the bytes of a TOML file, or nil for no policy. An error names the key that is wrong.
func ReadPolicy(data []byte) (*Policy, error) {
	if len(data) > mostPolicyBytes {
		return nil, wrongPolicy(errors.New("it is larger than 1 MiB"))
	}
	text := bom.Strip(data)
	if data != nil && strings.TrimSpace(string(text)) == "" {
		// As no rules at all, what a failed copy leaves would remove the history that the rules were to keep.
		return nil, wrongPolicy(errors.New("the file is empty; for no rules, give no policy"))
	}
	var document map[string]any
	if err := toml.Unmarshal(text, &document); err != nil {
		return nil, wrongPolicy(withKeyOfLine(string(text), err))
	}
	p := &Policy{}
	for _, key := range slices.Sorted(maps.Keys(document)) {
		if err := p.set(key, document[key]); err != nil {
			return nil, wrongPolicy(err)
		}
	}
	return p, nil
}

// withKeyOfLine names the key on the line of a mistake in the syntax, of which the parser may know only the section.
func withKeyOfLine(text string, err error) error {
	mistake, _ := errors.AsType[toml.ParseError](err)
	lines := strings.Split(text, "\n")
	if at := mistake.Position.Line - 1; at >= 0 && at < len(lines) {
		if key, _, found := strings.Cut(lines[at], "="); found {
			return fmt.Errorf("line %d, with the key %.80s, is not TOML: %s", at+1, strings.TrimSpace(key), mistake.Message)
		}
	}
	return err
}

func (p *Policy) set(key string, value any) (err error) {
	if key == excludeKey {
		p.exclude, err = readPatterns(value)
		return named(key, err)
	}
	if key != ruleKey {
		first := slices.Sorted(maps.Keys(flattened(map[string]any{key: value})))[0]
		return fmt.Errorf("the key %s is unknown; a policy has %s, and all else stands under a line [[%s]]",
			first, excludeKey, ruleKey)
	}
	sections, ok := value.([]map[string]any)
	if !ok {
		return fmt.Errorf("each %s must start with the line [[%[1]s]], in double brackets", ruleKey)
	}
	for i, section := range sections {
		r, err := readRule(flattened(section))
		if err != nil {
			return fmt.Errorf("in rule %d, %w", i+1, err)
		}
		p.rules = append(p.rules, r)
	}
	return nil
}

// flattened undoes the nesting that TOML makes of a key with dots, so that it means the same as in quotes. A key that
// is given in both ways gets a value that no key takes.
func flattened(section map[string]any) map[string]any {
	flat := map[string]any{}
	add := func(key string, value any) {
		if _, twice := flat[key]; twice {
			value = givenTwice{}
		}
		flat[key] = value
	}
	for key, value := range section {
		nested, _ := value.(map[string]any)
		if len(nested) == 0 {
			add(key, value)
		}
		for inner, value := range flattened(nested) {
			add(key+"."+inner, value)
		}
	}
	return flat
}

type givenTwice struct{}

func named(key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the key %s %w", key, err)
}

func readRule(section map[string]any) (r rule, err error) {
	r.TableOptions = spec.Options{}
	for _, key := range slices.Sorted(maps.Keys(section)) {
		if err := r.set(key, section[key]); err != nil {
			return r, named(key, err)
		}
	}
	if len(r.tables) == 0 {
		return r, fmt.Errorf(`the key %s is missing or empty; for every table, write %[1]s = "*"`, tablesKey)
	}
	return r, nil
}

func (r *rule) set(key string, value any) (err error) {
	if _, twice := value.(givenTwice); twice {
		return errors.New("is given twice")
	}
	switch key {
	case tablesKey:
		r.tables, err = readPatterns(value)
	case excludeKey:
		r.exclude, err = readPatterns(value)
	case skipKey:
		r.Skip, err = readTexts(value)
		if err == nil {
			err = checkStepNames(r.Skip)
		}
	case tagsKey:
		r.TagsOlderThan, err = readAge(value)
	case orphansKey:
		r.OrphansOlderThan, err = readAge(value)
	default:
		r.TableOptions[key], err = readOption(key, value)
	}
	return err
}

// readTexts takes a list of texts, or one.
func readTexts(value any) ([]string, error) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		text, ok := item.(string)
		if !ok {
			return nil, errors.New("must be text in quotes, or a list of such texts")
		}
		texts[i] = strings.TrimSpace(text)
	}
	return texts, nil
}

// foreignSign finds the signs of a list, a regular expression, SQL or a branch, unless a backslash escapes them. As
// part of a name they would match nothing, and so protect nothing.
var foreignSign = regexp.MustCompile("^\\^|(?:^|[^\\\\])([,;|{(%$`\"])")

func readPatterns(value any) (patterns, error) {
	texts, err := readTexts(value)
	for _, text := range texts {
		if _, err := path.Match(text, ""); err != nil {
			return nil, fmt.Errorf("has the pattern %q, whose brackets do not pair up", text)
		}
		if foreignSign.MatchString(text) {
			return nil, fmt.Errorf(`has %q, but a pattern knows only *, ? and [a-z]; write several as ["db.a", "db.b"], `+
				"and put a backslash before a sign that is part of a name", text)
		}
		if !strings.ContainsAny(text, ".*") {
			return nil, fmt.Errorf(`has %q, but tables are named with their database; write "%[1]s.*" or "*.%[1]s"`, text)
		}
	}
	return texts, err
}

// readAge refuses a bare number, which Java would take for milliseconds.
func readAge(value any) (*string, error) {
	text, ok := value.(string)
	if !ok {
		return nil, errors.New(`must be an age in quotes, with its unit, such as "7 d"`)
	}
	if _, err := instant.ParseAge(text); err != nil {
		return nil, fmt.Errorf("must be an age: %w", err)
	}
	return &text, nil
}

func readOption(key string, value any) (string, error) {
	o := option.Find(key)
	if !slices.Contains(policyOptions, o) || o.Key != key {
		return "", unknownKey(key)
	}
	if o.TypeName == option.SnapshotTime.TypeName {
		text, err := readAge(value)
		if err != nil {
			return "", err
		}
		age, err := instant.ParseAge(*text)
		return strconv.FormatInt(age.Milliseconds(), 10) + " ms", err
	}
	switch value.(type) {
	case string, int64, bool:
	default:
		return "", errors.New("must be text in quotes, a whole number, true or false")
	}
	text := o.Trim(fmt.Sprint(value))
	if err := checkOption(o, text); err != nil {
		return "", fmt.Errorf("has a wrong value: %w", err)
	}
	return text, nil
}

func checkOption(o *option.Option, text string) error {
	if count, err := strconv.ParseInt(text, 10, 64); err == nil && count < 1 {
		return errors.New("it must be 1 or more")
	}
	switch o {
	case option.PartitionExpiryStrategy.Option:
		return checkStrategy(text)
	case option.PartitionTimeFormat.Option:
		_, err := newTimeFormat(text)
		return err
	default:
		return o.CheckValue(o.Key, text)
	}
}

func unknownKey(key string) error {
	known := []string{tablesKey, excludeKey, skipKey, tagsKey, orphansKey}
	for _, o := range policyOptions {
		known = append(known, o.Key)
	}
	if nearest, found := spelling.Nearest(key, known); found {
		return fmt.Errorf("is unknown; did you mean %s?", nearest)
	}
	return fmt.Errorf("is unknown; a rule takes %s", strings.Join(known, ", "))
}
