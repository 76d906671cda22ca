// Package stores holds the tests of stores as an installation uses them: through render, apply, sync, the agent and the command line.
package stores
