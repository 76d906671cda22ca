// Package config is the model of Lanyard's two files: the vendor's
// [Application] and the operator's [Installation].
//
// [ParseApplication] and [ParseInstallation] check a file's shape. Its meaning
// (constraints, expressions, and whether the two files fit) is checked by
// package render.
package config

import (
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// APIVersion is the version of both file formats.
const APIVersion = "lanyard.dev/v1"

type (
	// A Problem is one fault or warning, with a Position, a Field, a Message and a Remedy.
	// It never holds a credential.
	Problem = problem.Problem
	// Problems is the error returned for bad input. Get at it with errors.As.
	Problems = problem.List
	// A Position is a File, a Line and a Column.
	Position = problem.Position
	// A Node is a piece of YAML whose shape this package does not know, such as
	// a chart's values. Make one with [ParseNode].
	Node = yamldoc.Node
)
