//go:build ibmmq

package rig

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

var builds sync.Map // of func() (string, error), by folder

// Build compiles the command in a folder of the module with the tag ibmmq, once for each test process, and returns its path.
func Build(t testing.TB, folder string) string {
	t.Helper()
	once, _ := builds.LoadOrStore(folder, sync.OnceValues(func() (string, error) { return build(folder) }))
	binary, err := once.(func() (string, error))()
	require.NoError(t, err)
	return binary
}

// build keeps its output between runs, so that an unchanged program is not linked again.
func build(folder string) (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	// go test keeps a cached result until a file that the test itself looked at has changed.
	for _, source := range []string{folder, "boqd.go", "go.mod", "internal", "migrations", "web"} {
		if err := filepath.WalkDir(filepath.Join(root, source), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return "", err
		}
	}
	binary := filepath.Join(root, ".build", filepath.Base(os.Args[0]), filepath.Base(folder))
	cmd := exec.Command("go", "build", "-tags", "ibmmq", "-buildvcs=false", "-ldflags=-w", "-o", binary, "./"+folder)
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", folder, err, output)
	}
	return binary, nil
}
