package store

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// fileID tells a file from a copy of it. The birth time counts because a deleted file's inode is soon used again.
// The device is left out, since its number can change when a volume is mounted anew.
func fileID(path string) (string, error) {
	var status unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &status); err != nil {
		return "", fmt.Errorf("identify %s: %w", path, err)
	}
	return fmt.Sprintf("%d/%d.%d", status.Ino, status.Btime.Sec, status.Btime.Nsec), nil
}
