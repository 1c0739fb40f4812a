# Build the base first, from the repository's root:
#   docker build --target shell -t argocd-chain:shell .
ARG BASE_IMAGE=argocd-chain:shell
FROM ${BASE_IMAGE}
COPY --chmod=0755 region-info /tools/region-info
