//go:build !linux

package testenv

import "errors"

func isolateNetwork() error { return errors.New("only Linux has network namespaces") }
