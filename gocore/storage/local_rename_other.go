//go:build !linux && !darwin

package storage

import "syscall"

func renameIfFree(_, _ string) error { return syscall.ENOSYS }
