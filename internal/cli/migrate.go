package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"argocd-chain/chain/fault"
	"argocd-chain/internal/cli/internal/local"
	"argocd-chain/internal/cli/internal/migrate"
	"argocd-chain/internal/cli/internal/terminal"
)

type migrateFlags struct {
	localFlags
	placing      migrate.Options
	write, force bool
}

func newMigrateCommand() *cobra.Command {
	var flags migrateFlags
	cmd := &cobra.Command{
		Use:   "migrate FILE|FOLDER",
		Short: "Move Applications and ApplicationSets onto the plugin, with the same objects",
		Long: `Find the smallest change that puts each Helm, kustomize, directory, lovely or
argocd-vault-plugin source on this plugin. Both forms are rendered and compared.
Run it in a clone of the apps' repository.

It exits with 0 if every source was proven equal, 1 if one was not, and 2 for an error.`,
		Example: `  argocd-chain migrate argocd/web.yaml
  argocd-chain migrate argocd/ --argocd-version 3.2 --write
  argocd-chain migrate argocd/redis.yaml --path apps/redis --write`,
		Args: cobra.ExactArgs(1),
		RunE: flags.run,

		ValidArgsFunction: cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	addCheckoutFlags(cmd, &flags.options)
	addPolicyFlag(cmd, &flags.policy)
	cmd.Flags().StringVar(&flags.argoVersion, "argocd-version", "", "compare as this `release` of Argo CD renders, such as 3.2 (default: the policy's, else the newest)")
	cmd.Flags().StringVar(&flags.options.KubeVersion, "kube-version", "", "the cluster's `version` (default: Helm's)")
	cmd.Flags().StringSliceVar(&flags.options.APIVersions, "api-versions", nil, "the cluster's additional API `versions`")
	completeWith(cmd, cobra.NoFileCompletions, "argocd-version", "kube-version", "api-versions")
	cmd.Flags().BoolVar(&flags.write, "write", false, "save the changes that were proven, instead of printing all")
	cmd.Flags().BoolVar(&flags.force, "force", false, "with --write, also save those that were not proven")
	cmd.Flags().BoolVar(&flags.placing.Inline, "inline", false, "put the chain into the Application instead of a file")
	cmd.Flags().StringVar(&flags.placing.Path, "path", "", "the `folder` for a source that moves, such as a chart into git (default: chains/NAME)")
	return failWithTwo(cmd)
}

func (f *migrateFlags) run(cmd *cobra.Command, args []string) error {
	f.options.App, f.options.NoDiscovery, f.options.ReposAsCommitted = args[0], true, true
	f.placing.PluginName, f.placing.RepoURL, f.placing.Unproven = f.options.PluginName, f.options.RepoURL, f.force || !f.write
	s, err := f.start(cmd)
	if err != nil {
		return err
	}
	defer s.close()
	checkout, err := local.Open(cmd.Context(), s.options)
	if err != nil {
		return err
	}
	defer checkout.Close()
	plan, err := migrate.New(cmd.Context(), checkout, s, f.placing)
	switch s.progress.Stop(); {
	case err != nil:
	case len(plan.Applications)+len(plan.Leftovers) == 0:
		err = append(fault.List{fault.New("%s has no source to migrate", args[0])}, plan.Notes...)
	case f.write:
		err = plan.Write(checkout.Root)
	default:
		_, err = fmt.Fprint(cmd.OutOrStdout(), plan)
	}
	if err != nil {
		return err
	}
	if err := f.report(terminal.NewPage(cmd.ErrOrStderr()), plan); err != nil || len(plan.Leftovers) == 0 {
		return err
	}
	incomplete := &exitError{code: 1}
	if f.write && !f.force {
		incomplete.err = fault.New("what was not proven was not written").Hint("--force writes it where there is a chain to write; then finish by hand")
	}
	return incomplete
}

func (f *migrateFlags) report(page *terminal.Page, plan *migrate.Plan) error {
	for _, proof := range plan.Proofs {
		page.Line(terminal.Green, "proven: %s", proof)
	}
	for _, note := range plan.Notes {
		page.Problem(terminal.Yellow, "note: ", note)
	}
	for _, leftover := range plan.Leftovers {
		page.Problem(terminal.Red, "not proven: ", leftover)
	}
	if needs := plan.Needs.YAML(); needs != "" {
		page.Line(terminal.Bold, "# Add this to the policy first:")
		for line := range strings.Lines(needs) {
			page.Line(terminal.Plain, "%s", strings.TrimSuffix(line, "\n"))
		}
	}
	if f.write {
		for _, file := range slices.Concat(plan.Chains, plan.Applications) {
			page.Line(terminal.Plain, "wrote %s", file.Path)
		}
		if len(plan.Chains) > 0 {
			page.Line(terminal.Bold, "Push the chains before you change the Applications in the cluster.")
		}
	}
	return page.Flush()
}
