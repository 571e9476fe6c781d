package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"

	"github.com/paimon-go/paimon_go/gocore/internal/bom"
)

// mostConfigFiles ends a file that includes itself.
const mostConfigFiles = 200

// relations are the settings of [libdefaults] that we need. The library fails on many a valid value of the others.
var relations = []string{
	"default_realm", "dns_lookup_kdc", "udp_preference_limit", "clockskew", "canonicalize",
	"default_tkt_enctypes", "default_tgs_enctypes",
}

// configText gathers the lines of each section, since the library knows neither includes nor repeated sections.
type configText struct {
	sections map[string][]string
	files    int
}

// readConfig reads the files of a value of KRB5_CONFIG.
func readConfig(paths string) (*config.Config, error) {
	paths = cmp.Or(paths, "/etc/krb5.conf")
	text := configText{sections: map[string][]string{}}
	for _, path := range filepath.SplitList(paths) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := text.addFile(path); err != nil {
			return nil, err
		}
	}
	if text.files == 0 {
		return nil, fmt.Errorf("%s does not exist; set KRB5_CONFIG to the path of krb5.conf", paths)
	}
	// The first value counts in Kerberos, and the last in the library. Unlike it, Kerberos asks DNS by default.
	slices.Reverse(text.sections["[libdefaults]"])
	lines := []string{"[libdefaults]", "dns_lookup_kdc = true"}
	lines = append(lines, text.sections["[libdefaults]"]...)
	for _, section := range []string{"[realms]", "[domain_realm]"} {
		if body := text.sections[section]; body != nil {
			lines = append(append(lines, section), body...)
		}
	}
	settings, err := config.NewFromString(strings.Join(lines, "\n"))
	if _, harmless := errors.AsType[config.UnsupportedDirective](err); err != nil && !harmless {
		return nil, fmt.Errorf("cannot understand %s: %w", paths, err)
	}
	return settings, nil
}

func (t *configText) addFile(path string) error {
	t.files++
	if t.files > mostConfigFiles {
		return fmt.Errorf("%s includes itself", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	section := ""
	for line := range strings.Lines(string(bom.Strip(data))) {
		line = strings.TrimSpace(line)
		word, rest, _ := strings.Cut(line, " ")
		name, _, _ := strings.Cut(line, "=")
		switch {
		case line == "", line[0] == '#', line[0] == ';':
		case word == "include":
			err = t.addFile(strings.TrimSpace(rest))
		case word == "includedir":
			err = t.addDir(strings.TrimSpace(rest))
		case line[0] == '[':
			section = line[:strings.Index(line, "]")+1]
		case section != "[libdefaults]" || slices.Contains(relations, strings.TrimSpace(name)):
			t.sections[section] = append(t.sections[section], line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addDir passes over backups and the like, as Kerberos does.
func (t *configText) addDir(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), ".conf")
		isPlain := !strings.ContainsAny(name, ".~#") || (name != entry.Name() && !strings.HasPrefix(name, "."))
		if entry.IsDir() || !isPlain {
			continue
		}
		if err := t.addFile(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
