package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/render"
)

func newExplain() *cobra.Command {
	var (
		file    fileFlag
		output  outputFlag
		cluster render.Cluster
	)
	cmd := &cobra.Command{
		Use:   "explain -f install.yaml [FIELD...]",
		Short: "Show where each credential goes",
		Long: `For each credential, show its source, every workload, variable and file that gets it, how,
and what a rotation does there. Then list the values that are derived, those that charts make up,
and the roles that service accounts are granted. It needs no cluster, and shows no value.
Where the settings come from several files, it says which one each came from.

A FIELD is a credential, a setting, or a group or a list that holds some.`,
		Example: `  lanyard explain -f install.yaml
  lanyard explain -f install.yaml database.login -o json`,
		RunE: func(cmd *cobra.Command, fields []string) error {
			installation, stack, err := file.open(cmd)
			if err != nil {
				return err
			}
			work := func(cmd *cobra.Command, installation *lanyard.Installation) error {
				return explain(cmd, output, installation, cluster, fields)
			}
			if stack == nil {
				return work(cmd, installation)
			}
			run := newStackRun(cmd, stack)
			return run.report(output, run.forAll(work))
		},
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		return completeCredentials(cmd, file, cluster), cobra.ShellCompDirectiveNoFileComp
	}
	file.add(cmd)
	file.addOnly(cmd)
	file.addSet(cmd)
	output.add(cmd)
	addCapabilityFlags(cmd, &cluster)
	return cmd
}

func explain(cmd *cobra.Command, output outputFlag, installation *lanyard.Installation, cluster render.Cluster, fields []string) error {
	result, err := installation.Validate(cmd.Context(), cluster)
	if err != nil {
		return err
	}
	origins := installation.Origins()
	hasSeveralFiles := slices.ContainsFunc(origins, func(o lanyard.Origin) bool { return o.File != origins[0].File })
	if len(fields) > 0 {
		origins = originsWithin(origins, fields)
		if err := narrow(result, fields, origins); err != nil {
			return err
		}
	}
	printWarnings(cmd, result.Warnings)
	report := struct {
		*render.Result
		Settings []lanyard.Origin `json:"settings"`
	}{Result: result, Settings: origins}
	return output.print(cmd, report, func(p *printer) {
		const heading = "Where each setting is made"
		if len(fields) > 0 && len(result.Credentials) == 0 {
			printOrigins(p.section(heading), origins)
			return
		}
		printExplanation(p, result)
		if hasSeveralFiles {
			printOrigins(p.section("\n"+heading), origins)
		}
	})
}

func originsWithin(origins []lanyard.Origin, fields []string) []lanyard.Origin {
	return slices.DeleteFunc(slices.Clone(origins), func(o lanyard.Origin) bool {
		return !slices.ContainsFunc(fields, func(field string) bool { return isWithin(o.Setting, "config."+strings.TrimPrefix(field, "config.")) })
	})
}

func printOrigins(settings *section, origins []lanyard.Origin) {
	for _, o := range origins {
		settings.row("  "+o.Setting, o.String())
	}
}

// credentialFields returns the paths of the result's credentials, as a user types them.
func credentialFields(result *render.Result) []string {
	var fields []string
	for _, c := range result.Credentials {
		fields = append(fields, strings.TrimPrefix(c.Field, "config."))
	}
	return fields
}

// isWithin reports whether a field is at a path, or inside the group or the list there.
func isWithin(field, path string) bool {
	return field == path || strings.HasPrefix(field, path+".") || strings.HasPrefix(field, path+"[")
}

func completeCredentials(cmd *cobra.Command, file fileFlag, cluster render.Cluster) []string {
	if file.path == "-" {
		return nil // The shell would hang on standard input.
	}
	installation, err := file.load(cmd)
	if err != nil {
		return nil
	}
	result, err := installation.Validate(cmd.Context(), cluster)
	if err != nil {
		return nil
	}
	return credentialFields(result)
}

// narrow removes from the result all that does not concern those fields.
func narrow(result *render.Result, fields []string, origins []lanyard.Origin) error {
	known := credentialFields(result)
	var chosen []string
	for _, field := range fields {
		path := strings.TrimPrefix(field, "config.")
		within := slices.DeleteFunc(slices.Clone(known), func(credential string) bool { return !isWithin(credential, path) })
		if len(within) == 0 && len(originsWithin(origins, []string{path})) == 0 {
			return fmt.Errorf("%s is not a credential that is set\n  those that are: %s", field, cmp.Or(strings.Join(known, ", "), "none"))
		}
		chosen = append(chosen, within...)
	}
	isChosen := func(field string) bool { return slices.Contains(chosen, strings.TrimPrefix(field, "config.")) }
	result.Credentials = slices.DeleteFunc(result.Credentials, func(c render.Credential) bool { return !isChosen(c.Field) })
	result.Grants = slices.DeleteFunc(result.Grants, func(g render.Grant) bool { return !isChosen(g.Field) })
	result.Derived = slices.DeleteFunc(result.Derived, func(d render.Derived) bool {
		return !slices.ContainsFunc(d.Fields, isChosen)
	})
	result.ChartMade = nil
	return nil
}

func printExplanation(p *printer, result *render.Result) {
	if len(result.Credentials) == 0 {
		p.line("No credential is set.")
	}
	for i, c := range result.Credentials {
		if i > 0 {
			p.line("")
		}
		p.line("%s (%s)\n  from %s", c.Field, c.Type, describeSource(c))
		for _, use := range c.Uses {
			place := strings.TrimSpace(use.Via + " " + use.Target)
			p.row("  → "+use.Object, use.Container, place, describeDelivery(use), describeRotation(use))
		}
	}
	derivedValues := p.section("\nDerived by `lanyard sync`")
	for _, derived := range result.Derived {
		encodings := cmp.Or(strings.Join(derived.Encodings, ", "), "as it is")
		derivedValues.row("  Secret/"+derived.Secret, derived.Key, strings.Join(derived.Fields, ", "), encodings)
	}
	chartMade := p.section("\nChart-made: generated once in the cluster, and kept")
	for _, made := range result.ChartMade {
		chartMade.row("  "+made.Object, made.Path, "in Secret/"+made.Secret)
	}
	printGrants(p, result.Grants)
}

func printGrants(p *printer, grants []render.Grant) {
	roles := p.section("\nRoles that service accounts take over from the pods' own")
	for _, grant := range grants {
		roles.row("  ServiceAccount/"+grant.Account, grant.Role, "by "+grant.Binding, "for "+grant.Field)
	}
}

func describeSource(c render.Credential) string {
	if c.ServiceAccount != "" {
		return fmt.Sprintf("%s: ServiceAccount/%s", c.Source, c.ServiceAccount)
	}
	source := fmt.Sprintf("%s: Secret/%s [%s]", c.Source, c.Secret, strings.Join(slices.Sorted(maps.Values(c.Keys)), ", "))
	if c.MadeBy != "" {
		source += ", which appears after component " + c.MadeBy
	}
	return source
}

func describeDelivery(use render.Use) string {
	switch {
	case use.Via == "exposed" && use.Namespace != "":
		return "in plain text to whoever may read it in namespace " + use.Namespace
	case use.Via == "exposed":
		return "in plain text to whoever may read the object"
	case use.Derived:
		return "derived"
	case use.Key != "":
		return "mounted: " + use.Key
	}
	return "no keys"
}

func describeRotation(use render.Use) string {
	if use.Via == "serviceAccount" {
		return "nothing to rotate"
	}
	descriptions := map[render.Rotation]string{
		render.RotationRestart:  "restarted",
		render.RotationInPlace:  "updated in place",
		render.RotationManual:   "restarted by sync --force",
		render.RotationByJob:    "tells the server",
		render.RotationNextPod:  "used by later pods",
		render.RotationByReader: "up to its reader",
	}
	return "on rotation: " + descriptions[use.OnRotation]
}
