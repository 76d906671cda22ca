package sourcekind

import (
	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// HasRotationJob is false for a service account, which has no value to change.
func (c *Credential) HasRotationJob() bool { return c.rotation().Job != "" && c.Secret != "" }

// InUseRecipe returns the recipe that keeps track of the value in use. It is nil unless a new value needs a Job or --force.
// An immutable value that Lanyard generates needs none, as rotate guards that.
func (c *Credential) InUseRecipe(installation string) *recipe.Recipe {
	isGuarded := c.Field.Immutable && c.Secret != "" && c.Kind != config.SourceGenerate
	if !c.HasRotationJob() && !isGuarded {
		return nil
	}
	inUse := &recipe.InUse{Field: c.Path, Secret: c.Secret, Keys: map[string]string{}, Immutable: isGuarded}
	for _, part := range c.Parts() {
		if key := c.Keys[part.Name]; key != "" {
			inUse.Keys[DefaultKey(c.Field, part.Name)] = key
		}
	}
	return &recipe.Recipe{Target: recipe.Target{Name: names.RotationName(installation, c.Identity())}, InUse: inUse}
}

// AsReadByJob returns the credential as its rotation Job reads it: on one side of the Secret that keeps the value in use.
func (c *Credential) AsReadByJob(installation string, side recipe.Side) *Credential {
	read := *c
	read.Secret = names.RotationName(installation, c.Identity())
	read.Keys = map[string]string{}
	for _, part := range c.Parts() {
		read.Keys[part.Name] = side.Key(DefaultKey(c.Field, part.Name))
	}
	return &read
}
