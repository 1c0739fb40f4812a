version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    # The borders of docs/architecture.md. Go's internal/ rule holds the others.
    depguard:
      rules:
        stages:
          list-mode: lax
          files: ["${base-path}/plugins/**", "${base-path}/chain/**", "!$test"]
          allow: [net/url$, net/netip$]
          deny:
            - {pkg: net, desc: "a stage has no network; ask Step.Host"}
            - {pkg: crypto/tls, desc: "a stage has no network; ask Step.Host"}
            - {pkg: golang.org/x/net, desc: "a stage has no network; ask Step.Host"}
            - {pkg: google.golang.org/grpc, desc: "a stage has no network; ask Step.Host"}
            - {pkg: os/exec, desc: "a stage starts no process; ask Step.Host"}
            - {pkg: golang.org/x/sys, desc: "a stage makes no system call of its own; ask Step.Host"}
            - {pkg: argocd-chain/internal, desc: "that code runs in the supervisor or the CLI, and a stage runs in a worker"}
        engine:
          list-mode: lax
          files: ["${base-path}/chain/**", "!$test"]
          deny:
            - {pkg: argocd-chain/plugins, desc: "the engine knows no stage; put what it needs on chain.Kind"}
        supervisor:
          list-mode: lax
          files: ["${base-path}/internal/{supervisor,sidecar,policy,protocol,direct,sandbox,tarfs,unixsocket,worker/wire}/**", "!$test"]
          allow: [argocd-chain/internal/worker/wire$]
          deny:
            - {pkg: argocd-chain/chain$, desc: "the engine evaluates what tenants wrote, so it runs only in a worker"}
            - {pkg: argocd-chain/internal/appset$, desc: "it runs tenants' templates, so it runs only in a worker"}
            - {pkg: argocd-chain/plugins, desc: "stages evaluate what tenants wrote, so they run only in a worker"}
            - {pkg: argocd-chain/internal/worker, desc: "that is the child's side; speak to it through wire"}
            - {pkg: argocd-chain/internal/cli, desc: "the CLI hands the supervisor what it needs"}
    forbidigo:
      forbid:
        - {pattern: '^jsonschema\.NewCompiler$', msg: "the metaschemas are compiled on demand; call schemacompiler.New"}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
