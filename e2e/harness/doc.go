// Package harness runs argocd-chain among the real programs that it lives
// with: Argo CD's repo-server and cmp-server, git, Helm and kustomize.
//
//	repo := harness.NewRepo(t, harness.Files{"app/chain.yaml": harness.ChainFile("stages: [{helm: {}}]"), …})
//	argo := harness.Start(t, harness.Options{})
//	native := argo.MustRender(t, harness.App{Repo: repo, Path: "app", Source: "helm: {}"})
//	chained := argo.MustRender(t, harness.App{Repo: repo, Path: "app", Source: harness.ByChain})
//	harness.Equal(t, native, chained)
//
// [Start] is a [Pod] with our sidecar and a repo-server; [Pod.Sibling] adds
// another plugin to it. [Plugin.Generate] calls a sidecar's socket directly, and
// [Run] runs our command line. Servers listen on loopback or on Unix sockets of
// their own, and end with their test, which shows their logs if it failed.
//
// The environment says where things are:
//
//	E2E_BIN    the reference programs of `make tools`; default: .cache/bin
//	E2E_CHAIN  our binary; default: built from this checkout, once a test process
//	CORPUS     the public charts and overlays; tests that need them skip without it
package harness
