export CGO_ENABLED := 0

CACHE   := $(CURDIR)/.cache
E2E_BIN ?= $(CACHE)/bin
CONDA   ?= $(CACHE)/conda
STRIP   := -s -w
export E2E_BIN

# Its cache holds absolute paths. Shared between checkouts, it loses the nolint comments of one that is gone.
export GOLANGCI_LINT_CACHE := $(CACHE)/lint

GOLANGCI_LINT ?= golangci-lint
MODULES       := . e2e e2e/argocd2 e2e/argocd35 e2e/tools/registry e2e/tools/controller

# RUN picks tests by name, and PKG the packages of e2e/.
RUN      ?= .
PKG      ?= ./...
FUZZTIME ?= 10s
E2E_TEST := go test -C e2e -count=1 -vet=off -timeout=45m

.PHONY: build generate test test-race vet lint fuzz tools e2e e2e-cluster bench

build:
	go build -ldflags='$(STRIP)' -o argocd-chain ./cmd/argocd-chain

# The JSON Schemas, and the reference tables of docs/stages.
generate:
	go run -ldflags='$(STRIP)' ./internal/schema/generate

test:
	go test -timeout=30m -run='$(RUN)' ./...

# The supervisor's tests start real workers, which are built with the detector too. None links Helm.
test-race:
	CGO_ENABLED=1 go test -race -vet=off -timeout=30m -run='$(RUN)' \
		./internal/supervisor/... ./internal/worker/... ./internal/protocol/... ./internal/direct/... ./internal/policy

vet:
	@set -ex; for module in $(MODULES); do go vet -C $$module ./...; done

lint:
	@set -ex; for module in $(MODULES); do (cd $$module && $(GOLANGCI_LINT) run --config=$(CURDIR)/.golangci.yml ./...); done

# Go fuzzes one target at a time.
fuzz:
	@set -e; git grep -oE '^func Fuzz\w+' -- '*_test.go' ':!e2e' | while IFS=': ' read -r file _ target; do \
		echo "$$target in $$(dirname $$file)"; \
		go test ./$$(dirname $$file) -run='^$$' -fuzz="^$$target\$$" -fuzztime=$(FUZZTIME) -fuzzminimizetime=0; \
	done

# The reference programs: $(call tool,name,module,package,settings of its own release build)
define tool
$(E2E_BIN)/$(1): Makefile $(2)/go.mod $(wildcard $(2)/$(3)/*.go)
	go build -C $(2) -ldflags='$(STRIP) $(4)' -o $$@ $(3)
	@touch $$@
endef
pinned = $(shell awk '$$1 == "$(2)" && $$2 ~ /^v/ { print $$2; exit }' $(1)/go.mod)
HELM3 := helm.sh/helm/v3
HELM4 := helm.sh/helm/v4
KUSTOMIZE := sigs.k8s.io/kustomize/kustomize/v5
helm3_release = -X $(HELM3)/internal/version.version=$(call pinned,$(1),$(HELM3)) \
	-X $(HELM3)/pkg/chartutil.k8sVersionMinor=$(word 2,$(subst ., ,$(call pinned,$(1),k8s.io/client-go)))
helm4_release = -X $(HELM4)/internal/version.version=$(call pinned,$(1),$(HELM4))
kustomize_release = -X sigs.k8s.io/kustomize/api/provenance.version=$(call pinned,$(1),$(KUSTOMIZE))
YTT_RELEASE := -X carvel.dev/ytt/pkg/version.Version=$(patsubst v%,%,$(call pinned,e2e/tools/kustomize,carvel.dev/ytt))

$(eval $(call tool,argocd3,e2e,./cmd/argocd))
$(eval $(call tool,argocd35,e2e/argocd35,.))
$(eval $(call tool,argocd2,e2e/argocd2,.))
$(eval $(call tool,controller,e2e/tools/controller,.))
$(eval $(call tool,helm3,e2e,$(HELM3)/cmd/helm,$(call helm3_release,e2e)))
$(eval $(call tool,helm316,e2e/argocd2,$(HELM3)/cmd/helm,$(call helm3_release,e2e/argocd2)))
$(eval $(call tool,helm318,e2e/tools/helm318,$(HELM3)/cmd/helm,$(call helm3_release,e2e/tools/helm318)))
$(eval $(call tool,helm4,e2e/tools/helm4,$(HELM4)/cmd/helm,$(call helm4_release,e2e/tools/helm4)))
$(eval $(call tool,helm421,e2e/tools/helm421,$(HELM4)/cmd/helm,$(call helm4_release,e2e/tools/helm421)))
# 5.8.2 takes the name of 5.8.3, for which it stands in.
$(eval $(call tool,kustomize,e2e/tools/kustomize,$(KUSTOMIZE),-X sigs.k8s.io/kustomize/api/provenance.version=v5.8.3))
$(eval $(call tool,kustomize581,e2e/tools/kustomize581,$(KUSTOMIZE),$(call kustomize_release,e2e/tools/kustomize581)))
$(eval $(call tool,kustomize57,e2e/tools/kustomize57,$(KUSTOMIZE),$(call kustomize_release,e2e/tools/kustomize57)))
$(eval $(call tool,kustomize54,e2e/tools/kustomize54,$(KUSTOMIZE),$(call kustomize_release,e2e/tools/kustomize54)))
$(eval $(call tool,ytt,e2e/tools/kustomize,carvel.dev/ytt/cmd/ytt,$(YTT_RELEASE)))
$(eval $(call tool,jsonnet,e2e,github.com/google/go-jsonnet/cmd/jsonnet))
$(eval $(call tool,sops,e2e/tools/sops,github.com/getsops/sops/v3/cmd/sops))
$(eval $(call tool,registry,e2e/tools/registry,.))

$(E2E_BIN)/git-verify-wrapper.sh: $(E2E_BIN)/argocd35
	install "$$(go list -C e2e/argocd35 -m -f '{{.Dir}}' github.com/argoproj/argo-cd/v3)/hack/$(@F)" $@

tools: $(addprefix $(E2E_BIN)/,argocd3 argocd35 git-verify-wrapper.sh argocd2 helm3 helm316 helm318 helm4 helm421 kustomize kustomize54 kustomize57 kustomize581 ytt jsonnet sops registry)

e2e: tools
	@$(if $(CORPUS),:,echo 'CORPUS is not set, so the tests on the corpus are skipped')
	$(E2E_TEST) -run='$(RUN)' $(PKG)

# KUBE_BIN may name a folder that has kube-apiserver and etcd already, and VAULT_BIN one that has vault.
e2e-cluster: $(addprefix $(E2E_BIN)/,argocd3 controller helm4 kustomize sops)
	$(if $(KUBE_BIN),,.ci/conda $(CONDA)/cluster kubernetes-server=1.34.3 etcd=3.4.16)
	$(if $(VAULT_BIN),,.ci/conda $(CONDA)/vault vault=1.21.4)
	KUBE_BIN=$(abspath $(or $(KUBE_BIN),$(CONDA)/cluster/bin)) VAULT_BIN=$(abspath $(or $(VAULT_BIN),$(CONDA)/vault/bin)) \
		$(E2E_TEST) -v -run='$(RUN)' ./cluster

# ROWS and CASES are lists with commas; empty means all.
REPS   ?= 5
REPORT ?= $(CACHE)/bench.md
bench: $(addprefix $(E2E_BIN)/,argocd3 helm4 kustomize)
	$(if $(CORPUS),,$(error set CORPUS to the folder that holds cases.json))
	$(E2E_TEST) -v -run=TestBenchmark ./bench -args -report='$(abspath $(REPORT))' -reps=$(REPS) -rows='$(ROWS)' -cases='$(CASES)'

.PHONY: proto
# Regenerates the plugin protocol's code, which is checked in.
proto:
	.ci/conda $(CONDA)/buf buf=1.66.0
	GOBIN=$(CONDA)/buf/bin go install google.golang.org/protobuf/cmd/protoc-gen-go
	GOBIN=$(CONDA)/buf/bin go install google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2
	cd internal/protocol/pb && PATH="$(CONDA)/buf/bin:$$PATH" buf generate

.PHONY: dist test-image
# Release archives in dist/. VERSION, PLATFORMS ("linux/amd64 darwin/arm64") and GO_BUILD_FLAGS may be set.
dist:
	scripts/dist

# Builds and runs the Dockerfile with no registry. Needs root, runc, and buildah with netavark.
test-image:
	scripts/test-image

.PHONY: e2e-pod pod-parts
# Each of NODES is a kernel, its ptrace_scope, and the pod's user: the image's, or a random one. Needs Debian 12 and root.
NODES ?= 6.1/0/random 6.12/2/image
POD   := $(CACHE)/pod
node_field = $(word $(1),$(subst /, ,$(2)))
e2e-pod: $(addprefix pod-node/,$(NODES))

pod-node/%: pod-parts
	cd e2e/pod && PATH="$(CONDA)/pod/bin:$(CONDA)/cluster/bin:$$PATH" POD_USER=$(call node_field,3,$*) \
		node/run $(POD) $(call node_field,1,$*) $(call node_field,2,$*) $(POD)/pod.test -test.v -test.timeout=90m

pod-parts: $(addprefix $(E2E_BIN)/,argocd3 kustomize)
	.ci/conda $(CONDA)/cluster kubernetes-server=1.34.3 etcd=3.4.16
	.ci/conda $(CONDA)/pod kubernetes-client=1.34.3
	e2e/pod/node/install $(POD) $(foreach node,$(NODES),$(call node_field,1,$(node)))
	e2e/pod/node/build-images $(POD)
	go test -C e2e -vet=off -c -o $(POD)/pod.test ./pod

.PHONY: soak
soak:
	go test -count=1 -timeout=60m -v -run=TestSoak ./internal/sidecar -args -soak=10000 -hanging-rounds=3
