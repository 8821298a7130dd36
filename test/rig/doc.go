// Package rig runs the real boqd binary against a simulated queue manager, for tests and benchmarks.
// It needs Linux, the build tag ibmmq, and CGO_CFLAGS and CGO_LDFLAGS that point at an MQ client library.
package rig
