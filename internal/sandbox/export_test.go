//go:build linux && (amd64 || arm64)

package sandbox

// ConfineWorkerOn lets tests play an older kernel.
var ConfineWorkerOn = confineWorker
