package editor

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/input/upgradepath"
	"github.com/lanyard-dev/lanyard/render"
)

// revisionInputs returns the inputs of the revisions that are still whole, oldest first.
func revisionInputs(ctx context.Context, releases Releases) ([]render.Input, error) {
	revisions, err := releases.History(ctx)
	if err != nil {
		return nil, err
	}
	var inputs []render.Input
	for _, revision := range revisions {
		in, _, err := releases.Restore(ctx, revision.Number)
		if errors.Is(err, history.ErrLost) {
			continue
		}
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

// isOutdated reports whether the cluster has moved on from the operator's file, so that deploying the file would undo something.
func isOutdated(file render.Input, revisions []render.Input) bool {
	if len(revisions) == 0 {
		return false
	}
	latest := revisions[len(revisions)-1]
	wasLeftBehind := func(isLikeFile func(render.Input) bool) bool {
		return !isLikeFile(latest) && slices.ContainsFunc(revisions, isLikeFile)
	}
	hasSameKey := func(in render.Input) bool { return reflect.DeepEqual(in.Installation.Verify, file.Installation.Verify) }
	switch {
	case latest.Installation.Verify != nil && wasLeftBehind(hasSameKey):
		return true
	case upgradepath.IsOlder(file.Application.Version, latest.Application.Version):
		return true
	case upgradepath.IsOlder(latest.Application.Version, file.Application.Version):
		return false
	}
	return wasLeftBehind(func(in render.Input) bool {
		return in.Application.Version == file.Application.Version && sectionsOf(in) == sectionsOf(file)
	})
}

// sectionsOf returns an Installation as the history keeps it, less its config.
func sectionsOf(in render.Input) string {
	installation := *in.Installation
	installation.Application = ""
	installation.Config = config.Settings{}
	text, _ := json.Marshal(&installation) // One that does not marshal cannot be deployed either.
	return string(text)
}
