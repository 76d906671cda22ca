// Package lanyard installs applications on Kubernetes from a typed config whose
// credentials are mounted by reference, never copied.
//
// [Load] reads an Installation and its Application. The result renders with no
// cluster; a [Cluster] installs it and carries rotations through it. This is all
// that the command line uses, so it is enough for a console's backend too.
//
// Bad input gives a config.Problems, which errors.As finds. No error or report holds a credential.
package lanyard
