package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"argocd-chain/chain/argocd"
	"argocd-chain/chain/fault"
	"argocd-chain/chain/rendering"
	"argocd-chain/internal/cli/internal/apps"
	"argocd-chain/internal/cli/internal/archive"
	"argocd-chain/internal/cli/internal/laptop"
	"argocd-chain/internal/cli/internal/local"
	"argocd-chain/internal/cli/internal/terminal"
	"argocd-chain/internal/policy"
	"argocd-chain/internal/supervisor"
	"argocd-chain/plugins"
)

// localFlags are the flags of every command that renders on this machine.
type localFlags struct {
	options       local.Options
	vars          []string
	policy        string
	argoVersion   string
	allowCommands bool

	kubeconfig, kubeContext string
}

// addCheckoutFlags adds the flags that say which repository and Argo CD are meant.
func addCheckoutFlags(cmd *cobra.Command, o *local.Options) {
	flags := cmd.Flags()
	flags.StringVar(&o.Root, "root", "", "the repository's `folder` (default: the git top level, else DIR)")
	flags.StringVar(&o.RepoURL, "repo-url", "", "the repository's `URL` (default: the Application's, else git's origin)")
	flags.StringArrayVar(&o.Repos, "repo", nil, "let a local clone stand for a repository, as `URL=DIR`; may be repeated")
	flags.StringVar(&o.Clusters, "clusters", "", "a `file` of cluster Secrets for ApplicationSets (default: the in-cluster one alone)")
	flags.BoolVar(&o.NewGlobbing, "new-git-file-globbing", false, "match a git generator's files as an Argo CD with that setting does")
	flags.StringVar(&o.ArgoNamespace, "argocd-namespace", "argocd", "the `namespace` that Argo CD runs in")
	flags.StringVar(&o.PluginName, "plugin-name", "chain", "the plugin's `name` in Applications")
	completeWith(cmd, cobra.NoFileCompletions, "repo-url", "repo", "argocd-namespace", "plugin-name")
}

func (f *localFlags) add(cmd *cobra.Command) {
	addCheckoutFlags(cmd, &f.options)
	flags, o := cmd.Flags(), &f.options
	flags.StringVar(&o.App, "app", "", "render as Argo CD would for the Applications in this `file` or folder")
	flags.IntVar(&o.Source, "source", 0, "render only the Application's source at this `position`, counted from 1")
	flags.StringVar(&o.ChainFile, "chain-file", "", "run this shared chain: a `path` from the app's folder, /path from the root, or a git URL")
	flags.StringArrayVar(&f.vars, "var", nil, "set a variable, as `NAME=VALUE`; may be repeated")
	flags.StringVar(&o.Name, "name", "", "the Application's `name` (default: the folder's)")
	flags.StringVarP(&o.Namespace, "namespace", "n", "", "the destination `namespace` (default \"default\")")
	flags.StringVar(&o.Project, "project", "", "the AppProject's `name` (default \"default\")")
	flags.StringVar(&o.KubeVersion, "kube-version", "", "the cluster's `version` (default: Helm's)")
	flags.StringSliceVar(&o.APIVersions, "api-versions", nil, "the cluster's additional API `versions`, such as monitoring.coreos.com/v1")
	flags.BoolVar(&f.allowCommands, "allow-commands", false, "let the chain run the repository's own programs")
	flags.StringVar(&f.argoVersion, "argocd-version", "", "render as this `release` of Argo CD does, such as 3.2 (default: the policy's, else the newest)")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "the destination cluster's kubeconfig `file`, for a helm stage with lookup (default: none)")
	flags.StringVar(&f.kubeContext, "kube-context", "", "that file's `context` (default: its current one)")
	addPolicyFlag(cmd, &f.policy)
	completeWith(cmd, cobra.NoFileCompletions, "source", "name", "namespace", "project", "kube-version", "api-versions", "argocd-version")
	completeWith(cmd, cobra.NoFileCompletions, "chain-file", "kube-context")
	completeWith(cmd, f.completeVariable, "var")
	cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

func addOutputFlag(cmd *cobra.Command, formats ...string) *choice {
	output := &choice{formats[0], formats}
	cmd.Flags().VarP(output, "output", "o", "the `format`: "+strings.Join(formats, ", "))
	completeWith(cmd, cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp), "output")
	return output
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// session is the engine, as the sidecar would run it, with a progress line.
type session struct {
	*supervisor.Supervisor
	cmd      *cobra.Command
	options  local.Options
	progress *terminal.Progress
	mutex    sync.Mutex
	opened   []*local.Checkout
}

func (f *localFlags) start(cmd *cobra.Command) (*session, error) {
	s := &session{cmd: cmd, options: f.options}
	for _, assignment := range f.vars {
		name, value, found := strings.Cut(assignment, "=")
		if !found || name == "" {
			return nil, fault.New("--var takes NAME=VALUE")
		}
		if s.options.Vars == nil {
			s.options.Vars = map[string]string{}
		}
		s.options.Vars[name] = value
	}
	rules, err := policy.Load(f.policy, plugins.All().CheckAfter)
	if err != nil {
		return nil, err
	}
	if f.argoVersion != "" {
		release, err := argocd.ParseRelease(f.argoVersion)
		if err != nil {
			return nil, fault.Within(err, "--argocd-version")
		}
		rules.Defaults.ArgoCD = &release
	}
	s.options.Release = rules.Defaults.Release()
	s.options.ArchiveLimits = archive.Limits{Bytes: int64(rules.Limits.RepoSize), Files: rules.Limits.Files}
	if f.allowCommands {
		rules = rules.AllowingCommands()
	}
	options := laptop.Options(rules)
	options.SharedWorkers = f.policy == ""
	options.Ambient.Cluster = laptop.Cluster(f.kubeconfig, f.kubeContext)
	if s.Supervisor, err = supervisor.New(options); err != nil {
		return nil, err
	}
	s.progress = terminal.StartProgress(cmd.ErrOrStderr(), "reading the repository")
	return s, nil
}

func (s *session) close() {
	s.progress.Stop()
	s.Close()
	for _, checkout := range s.opened {
		checkout.Close()
	}
}

// RenderDir implements local.Renderer, and shows the stage under way.
func (s *session) RenderDir(ctx context.Context, root string, request rendering.Request) (rendering.Outcome, error) {
	name := request.Env[argocd.EnvAppName]
	s.progress.Set("rendering " + name)
	ctx = supervisor.WithProgress(ctx, func(stage string) { s.progress.Set("rendering " + name + ": " + stage) })
	return s.Supervisor.RenderDir(ctx, root, request)
}

// open finds the repository for a command's DIR, if it has one.
func (s *session) open(dir []string) (apps.Tree, error) {
	options := s.options
	if len(dir) > 0 {
		options.Dir = dir[0]
	}
	checkout, err := local.Open(s.cmd.Context(), options)
	if err != nil {
		return apps.Tree{}, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.opened = append(s.opened, checkout)
	return apps.Tree{Checkout: checkout, Engine: s}, nil
}

// warn prints on stderr, once the progress line is gone.
func (s *session) warn(warnings fault.List) {
	s.progress.Stop()
	printWarnings(s.cmd, warnings)
}

func printWarnings(cmd *cobra.Command, warnings fault.List) {
	page := terminal.NewPage(cmd.ErrOrStderr())
	for _, warning := range warnings {
		page.Problem(terminal.Yellow, "warning: ", warning)
	}
	_ = page.Flush() // there is nowhere left to report that
}

// renderOurs renders the sources that can be rendered here, and warns of the others.
func (s *session) renderOurs(dir []string, depth local.Depth) (*local.Checkout, []local.Result, error) {
	tree, err := s.open(dir)
	if err != nil {
		return nil, nil, err
	}
	results, leftOut, err := tree.RenderAll(s.cmd.Context(), depth, false)
	s.warn(leftOut)
	return tree.Checkout, results, err
}

// failWithTwo makes every failure of a command exit with 2, as diff(1) does,
// so that 1 can be an answer.
func failWithTwo(cmd *cobra.Command) *cobra.Command {
	asTwo := func(err error) error {
		if _, decided := errors.AsType[*exitError](err); err == nil || decided {
			return err
		}
		return &exitError{code: 2, err: err}
	}
	checkArgs, run := cmd.Args, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) error { return asTwo(checkArgs(cmd, args)) }
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return asTwo(run(cmd, args)) }
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return asTwo(cmd.Root().FlagErrorFunc()(cmd, err)) })
	return cmd
}
