package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/moby/sys/mountinfo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyAVolumeIsDurable(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(top+"/data", 0o700))
	require.NoError(t, os.Symlink(top, top+"/data/out"))
	require.NoError(t, os.Symlink(top+"/data", top+"/in"))
	mounts := []*mountinfo.Info{
		{Mountpoint: "/", FSType: "overlay"},
		{Mountpoint: top + "/data/scratch", FSType: "tmpfs"},
		{Mountpoint: top + "/data", FSType: "ext4"},
		{Mountpoint: top + "/single.db", FSType: "ext4"},
	}
	for _, path := range []string{"/data/boqd.db", "/data/new/boqd.db", "/in/boqd.db"} {
		assert.NoError(t, checkOnVolume(top+path, mounts), path)
	}
	for _, path := range []string{"/boqd.db", "/database/boqd.db", "/data/scratch/boqd.db", "/data/out/boqd.db", "/single.db"} {
		assert.ErrorContains(t, checkOnVolume(top+path, mounts), "mount a volume at", path)
	}
}

func TestStorageIsCheckedOnlyOnRequest(t *testing.T) {
	check := func(address string, environ ...string) error {
		from := source(t, "DatabaseUrl: "+address)
		from.Environ = environ
		return load(t, from).CheckStorage()
	}
	const guard = requireDurableStorageVariable + "=1"
	assert.NoError(t, check("sqlite:/boqd.db"))
	assert.NoError(t, check("postgres://h/d", guard))
	assert.ErrorContains(t, check("sqlite:/boqd.db", guard), "/boqd.db is not on a mounted volume")
	assert.ErrorContains(t, check("", guard, "HOME=/absent"), "/absent/.local/state/boqd/boqd.db is not on a mounted volume")
}
