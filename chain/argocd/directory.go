package argocd

// SkipMark is Argo CD's way of keeping a file out of a directory source.
const SkipMark = "+argocd:skip-file-rendering"
