package hadoopconf

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/bom"
)

const (
	largestFile = 16 << 20
	// mostFiles ends a file that includes itself.
	mostFiles = 200
)

// AddFiles lays files over what is there, in order, and passes over those that do not exist. A property that one of
// them marks as final is kept from the rest of them. A later call overrides it, as a later directory does in Java
// Paimon.
func (c *Conf) AddFiles(paths ...string) (foundAny bool, _ error) {
	l := loader{conf: c, final: map[string]bool{}}
	for _, path := range paths {
		found, err := l.addFile(path)
		if err != nil {
			return false, fault.InvalidArgument.Errorf("cannot read the configuration %s: %s", path, err.Error())
		}
		foundAny = foundAny || found
	}
	return foundAny, nil
}

// element is any element of a file.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []element  `xml:",any"`
	Text       string     `xml:",chardata"`
}

// field returns a child's text or else an attribute, since a property may be written in either way.
func (e *element) field(name string) string {
	if child := e.child(name); child != nil {
		return child.Text
	}
	for _, attribute := range e.Attributes {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}

func (e *element) child(name string) *element {
	for i := range e.Children {
		if e.Children[i].XMLName.Local == name {
			return &e.Children[i]
		}
	}
	return nil
}

type loader struct {
	conf  *Conf
	final map[string]bool
	files int
}

func (l *loader) addFile(path string) (found bool, _ error) {
	l.files++
	if l.files > mostFiles {
		return false, fmt.Errorf("it includes more than %d files; does one include itself?", mostFiles)
	}
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	decoder := xml.NewDecoder(bytes.NewReader(bytes.TrimSpace(text)))
	// The text is UTF-8 by now, whatever its first line says.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	var root element
	err = decoder.Decode(&root)
	if errors.Is(err, io.EOF) {
		return true, errors.New("it holds no XML")
	}
	if err != nil {
		// The parser's own message may quote a piece of a password.
		line, _ := decoder.InputPos()
		leading := text[:len(text)-len(bytes.TrimLeft(text, " \t\r\n"))]
		return true, fmt.Errorf("line %d is not well-formed XML", line+bytes.Count(leading, []byte("\n")))
	}
	if name := root.XMLName.Local; name != "configuration" && name != "property" {
		return true, fmt.Errorf("it starts with <%s>, and not with <configuration>", name)
	}
	return true, l.add(&root, filepath.Dir(path))
}

func (l *loader) add(e *element, dir string) error {
	switch e.XMLName.Local {
	case "property":
		l.addProperty(e)
	case "include":
		return l.include(e, dir)
	case "configuration", "fallback":
		for i := range e.Children {
			if err := l.add(&e.Children[i], dir); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *loader) addProperty(e *element) {
	key, value := strings.TrimSpace(e.field("name")), e.field("value")
	if key == "" || l.final[key] {
		return
	}
	// A blank value overrides nothing, in Java Paimon as in Hadoop.
	if strings.TrimSpace(value) != "" {
		l.conf.Set(key, value)
	}
	l.final[key] = strings.TrimSpace(e.field("final")) == "true"
}

func (l *loader) include(e *element, dir string) error {
	path := strings.TrimSpace(e.field("href"))
	path = strings.TrimPrefix(strings.TrimPrefix(path, "file://"), "file:")
	if scheme, _, isURL := strings.Cut(path, "://"); isURL {
		return fmt.Errorf("it includes a %s:// URL, and only local files can be included", scheme)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	found, err := l.addFile(path)
	switch fallback := e.child("fallback"); {
	case err != nil && l.files > mostFiles:
		return err
	case err != nil:
		return fmt.Errorf("it includes %s: %w", path, err)
	case found:
		return nil
	case fallback != nil:
		return l.add(fallback, dir)
	default:
		return fmt.Errorf("it includes %s, which does not exist", path)
	}
}

// readText returns a file as UTF-8. It may be saved as that, as UTF-16 with a byte-order mark, or as Latin-1.
func readText(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	if !info.Mode().IsRegular() || info.Size() > largestFile {
		return nil, errors.New("it is not a plain file of at most 16 MiB")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	text := bom.Strip(data)
	if utf8.Valid(text) {
		return text, nil
	}
	// Each byte of Latin-1 is its own code point. Other encodings keep their ASCII, and so their hosts and paths.
	var converted []byte
	for _, b := range text {
		converted = utf8.AppendRune(converted, rune(b))
	}
	return converted, nil
}
