package daemon

import (
	"crypto/sha256"
	"os"
	"time"
)

const watchInterval = time.Second

// fileWatch notices changed files by reading them. Unlike the system's notifications,
// that also works for a swapped link, a network volume and a single file that is mounted in a container.
type fileWatch struct {
	paths         []string
	handled, seen [sha256.Size]byte
}

// begin takes the files' present content as known.
func (w *fileWatch) begin(paths []string) {
	w.paths = paths
	w.seen = w.read()
	w.handled = w.seen
}

// follow says which files to watch. Other ones than before count as changed, since they may have since they were last read.
func (w *fileWatch) follow(paths []string) { w.paths = paths }

// look reports a change once, and only when the files are as at the last look: half of a file can be valid settings too.
func (w *fileWatch) look() (hasChanged, isSteady bool) {
	now := w.read()
	isSteady = now == w.seen
	w.seen = now
	if isSteady {
		hasChanged = now != w.handled
		w.handled = now
	}
	return hasChanged, isSteady
}

func (w *fileWatch) read() [sha256.Size]byte {
	all := sha256.New()
	for _, path := range w.paths {
		var content []byte
		// A pipe cannot be read twice. A file that cannot be read counts as empty, and loading it says why.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			content, _ = os.ReadFile(path)
		}
		sum := sha256.Sum256(content)
		all.Write(sum[:])
	}
	return [sha256.Size]byte(all.Sum(nil))
}
