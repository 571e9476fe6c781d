package directory

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// EntryFile is the name of a directory's entry, in the folder where a table of the same name would lie.
const EntryFile = "directory.json"

// entryVersion rises only when an older client would misread an entry. Unknown fields are ignored.
const entryVersion = 1

// Definition describes a new directory.
type Definition struct {
	// Base is the path or URL under which the objects lie.
	Base string `json:"base_location"`
	// An object is listed if it matches any glob of Include, or there is none, and no glob of Exclude.
	Include []string `json:"include"`
	Exclude []string `json:"exclude"`
	// Checksum names an algorithm, or is empty for none.
	Checksum string `json:"checksum,omitempty"`
	// Schedule is a note for whoever sets up cron. Nothing acts on it.
	Schedule string `json:"schedule,omitempty"`
}

// Entry is what is stored of a directory. It never changes.
type Entry struct {
	Version int `json:"version"`
	// ID is in the inventory's options too, which tells that from any other table of its name.
	ID string `json:"id"`
	Definition
	CreatedMillis int64 `json:"created_ms"`
}

// NewEntry checks a definition, and gives its base the one spelling.
func NewEntry(d Definition) (_ *Entry, err error) {
	d.Base, err = storage.Normalize(d.Base)
	if err != nil {
		return nil, err
	}
	if err := storage.CheckHost(d.Base); err != nil {
		return nil, err
	}
	if _, err := compilePatterns(d.Include, d.Exclude); err != nil {
		return nil, err
	}
	d.Checksum, err = algorithmNamed(d.Checksum)
	if err != nil {
		return nil, err
	}
	d.Include, d.Exclude = append([]string{}, d.Include...), append([]string{}, d.Exclude...)
	return &Entry{Version: entryVersion, ID: uuid.NewString(), Definition: d, CreatedMillis: time.Now().UnixMilli()}, nil
}

// Marshal returns the entry's file.
func (e *Entry) Marshal() ([]byte, error) { return json.MarshalIndent(e, "", "  ") }

// ParseEntry reads an entry's file.
func ParseEntry(data []byte) (*Entry, error) {
	e := &Entry{}
	err := json.Unmarshal(data, e)
	switch {
	case e.Version > entryVersion:
		return nil, fault.Unsupported.Errorf("it has the version %d, and this client reads up to %d; upgrade paimon_go",
			e.Version, entryVersion)
	case err != nil:
		return nil, err
	case e.Version < 1 || e.ID == "":
		return nil, errors.New("it lacks a version or an id")
	}
	if base, err := storage.Normalize(e.Base); err != nil || base != e.Base {
		return nil, errors.New("its base_location is not a normalized path or URL")
	}
	e.Include, e.Exclude = append([]string{}, e.Include...), append([]string{}, e.Exclude...)
	return e, nil
}
