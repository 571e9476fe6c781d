package main

import (
	"os"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/instant"
)

func init() {
	// process.parse_time turns a time or an age, as people type them, into epoch milliseconds.
	reads("process.parse_time", func(_ *call, _ none, arguments struct {
		Text string `json:"text"`
	}) (any, error) {
		at, err := instant.Parse(arguments.Text, time.Now(), instant.Local())
		return at.UnixMilli(), err
	})
	// process.set_environment replaces Go's copy of the environment, which is the one that the process started with.
	// The host's own is left alone: see host.c.
	// The entries are NAME=value with NUL between them, in base64 because they need not be UTF-8.
	reads("process.set_environment", func(_ *call, _ none, arguments struct {
		Entries []byte `json:"entries"`
	}) (any, error) {
		setEnvironment(strings.Split(string(arguments.Entries), "\x00"))
		return nil, nil
	})
}

func setEnvironment(entries []string) {
	wanted := map[string]bool{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		wanted[name] = true
		if old, ok := os.LookupEnv(name); !ok || old != value {
			_ = os.Setenv(name, value) // It refuses only names that nobody could look up.
		}
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); !wanted[name] {
			_ = os.Unsetenv(name)
		}
	}
}
