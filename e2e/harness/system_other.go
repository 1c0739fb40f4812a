//go:build !linux

package harness

import (
	"errors"
	"syscall"
)

func serverAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func unshareNetwork() ([]string, error) { return nil, errors.ErrUnsupported }

func raiseLoopback() error { return errors.ErrUnsupported }
