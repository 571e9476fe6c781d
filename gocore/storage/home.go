package storage

import (
	"os"
	"os/user"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// ExpandHome replaces a leading ~ or ~user with that home directory, as a shell does. Any other path is returned as
// it is, and so is one that exists as it is written: a directory that really is named ~ may hold tables.
func ExpandHome(path string) (string, error) {
	first, rest, _ := strings.Cut(path, "/")
	name, ok := strings.CutPrefix(first, "~")
	if !ok {
		return path, nil
	}
	home := homeOf(name)
	expanded := Join(home, rest)
	switch {
	case home == "" && name == "" && !exists(path):
		return "", fault.InvalidArgument.Errorf("%s starts with ~, and no home directory is known; set HOME", path)
	case home == "":
		return path, nil
	case !exists(path):
		return expanded, nil
	case !exists(expanded):
		return path, nil
	default:
		return "", fault.InvalidArgument.Errorf("%s could mean %s or, in the current directory, ./%s, and both exist; "+
			"write one of those", path, expanded, path)
	}
}

// homeOf returns "" for a user who is not known. The name "" is the current user's.
func homeOf(name string) string {
	find := func() (*user.User, error) { return user.Lookup(name) }
	if name == "" {
		if home := os.Getenv("HOME"); home != "" {
			return home
		}
		find = user.Current
	}
	account, err := find()
	if err != nil {
		return ""
	}
	return account.HomeDir
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
