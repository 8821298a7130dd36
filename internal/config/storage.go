package config

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
)

const (
	sqlitePrefix                  = "sqlite:"
	requireDurableStorageVariable = "BOQD_REQUIRE_DURABLE_STORAGE"
)

// defaultDatabaseURL is empty for a user with no home, who must then choose a place.
func defaultDatabaseURL(environ []string) Secret {
	state := variable(environ, "XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home := variable(environ, "HOME")
		if home == "" {
			home, _ = os.UserHomeDir()
		}
		if home == "" {
			return ""
		}
		state = filepath.Join(home, ".local", "state")
	}
	return Secret(sqlitePrefix + filepath.Join(state, "boqd", "boqd.db"))
}

func (s *Settings) validateDatabase() error {
	s.DatabaseURL = Secret(strings.TrimSpace(s.DatabaseURL.Reveal()))
	address := s.DatabaseURL.Reveal()
	path, isSQLite := strings.CutPrefix(address, sqlitePrefix)
	switch {
	case address == "":
		return errors.New("DatabaseUrl is required, since neither HOME nor XDG_STATE_HOME is set")
	case isSQLite && (path == "" || strings.Contains(path, ":memory:") || strings.Contains(path, "mode=memory")):
		return errors.New("DatabaseUrl must name a file after sqlite:, since parked messages exist nowhere else")
	case isSQLite && strings.HasPrefix(path, "~"):
		return errors.New("DatabaseUrl does not expand ~; write the whole path")
	case isSQLite:
		return nil
	case !strings.HasPrefix(address, "postgres://") && !strings.HasPrefix(address, "postgresql://"):
		return errors.New("DatabaseUrl must be postgres://USER:PASSWORD@HOST/DATABASE or sqlite:PATH")
	}
	if _, err := url.Parse(address); err != nil {
		// The parser's message would quote the password.
		return errors.New("DatabaseUrl is not a valid URL; percent-encode any / ? # % or space in its password")
	}
	return nil
}

// CheckStorage refuses an SQLite file that would die with its container.
// It checks only where the environment has BOQD_REQUIRE_DURABLE_STORAGE=1.
func (s Settings) CheckStorage() error {
	path, isSQLite := strings.CutPrefix(s.DatabaseURL.Reveal(), sqlitePrefix)
	if !s.requireDurableStorage || !isSQLite {
		return nil
	}
	mounts, err := mountinfo.GetMounts(nil)
	if err != nil {
		return fmt.Errorf("DatabaseUrl: list mounted volumes: %w", err)
	}
	return checkOnVolume(path, mounts)
}

func checkOnVolume(path string, mounts []*mountinfo.Info) error {
	file, err := resolve(path)
	if err != nil {
		return fmt.Errorf("DatabaseUrl: %w", err)
	}
	// The directory counts, not the file: SQLite commits to a log that it keeps beside the file.
	directory := filepath.Dir(file)
	holder := &mountinfo.Info{Mountpoint: "/"}
	for _, mount := range mounts {
		if strings.HasPrefix(directory+"/", mount.Mountpoint+"/") && len(mount.Mountpoint) >= len(holder.Mountpoint) {
			holder = mount
		}
	}
	if holder.Mountpoint == "/" || slices.Contains([]string{"tmpfs", "ramfs", "devtmpfs"}, holder.FSType) {
		return fmt.Errorf("DatabaseUrl: %s is not on a mounted volume, so parked messages would be lost with this container; "+
			"mount a volume at %s, or set %s__DatabaseUrl to a postgres:// URL", file, directory, Section)
	}
	return nil
}

// resolve follows the symbolic links of a path whose last parts may not exist yet.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path {
		parent, err := resolve(filepath.Dir(path))
		return filepath.Join(parent, filepath.Base(path)), err
	}
	return resolved, err
}
