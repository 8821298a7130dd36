//go:build !linux

package store

// fileID is the same for every file: only Linux has MQ builds, and elsewhere no replay reaches a real queue.
func fileID(string) (string, error) { return "file", nil }
