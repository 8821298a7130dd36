package store

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"boqd/internal/fault"
)

// sqliteFile watches the files behind an SQLite database.
//
// SQLite goes on committing to a file that has been deleted or replaced, and those commits are lost with the process.
// So each transaction raises a counter in the file's header, and is followed by a look at the files on disk.
type sqliteFile struct {
	readers *sql.DB
	path    string

	mu sync.Mutex
	// anchor stays open, because SQLite deletes its log when the last connection closes.
	anchor *sql.Conn
	// header stays open, because closing any descriptor of the file drops this process's locks on it.
	header  *os.File
	opened  map[string]fs.FileInfo // the database and its log, by path
	counter uint32                 // as last read from the header on disk
	fault   error

	setbackNoted atomic.Bool
}

// watch notes which files are open. It does nothing after its first success.
func (f *sqliteFile) watch(ctx context.Context) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.anchor != nil {
		return f.fault
	}
	anchor, err := f.readers.Conn(ctx)
	if err != nil {
		return classify(err)
	}
	if err := f.open(ctx, anchor); err != nil {
		return errors.Join(classify(err), anchor.Close())
	}
	f.anchor = anchor
	return nil
}

func (f *sqliteFile) open(ctx context.Context, anchor *sql.Conn) error {
	var counter int32
	if err := anchor.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&counter); err != nil { // a first read opens the log
		return err
	}
	path, err := filepath.EvalSymlinks(f.path) // SQLite keeps its log beside the real file
	if err != nil {
		return err
	}
	f.opened = map[string]fs.FileInfo{}
	for _, name := range []string{f.path, path + "-wal"} {
		if f.opened[name], err = os.Stat(name); err != nil {
			return err
		}
	}
	if f.header == nil {
		if f.header, err = os.Open(f.path); err != nil {
			return err
		}
	}
	f.counter, _, err = f.readHeader()
	return err
}

// readHeader reads two fields of https://sqlite.org/fileformat.html#the_database_header.
func (f *sqliteFile) readHeader() (userVersion uint32, usesLog bool, err error) {
	var header [64]byte
	_, err = f.header.ReadAt(header[:], 0)
	return binary.BigEndian.Uint32(header[60:]), header[18] == 2, err
}

// check fails, from then on, once the files on disk are not the ones that are open.
func (f *sqliteFile) check() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.anchor == nil || f.fault != nil {
		return f.fault
	}
	if err := f.compare(); err != nil {
		f.fault = fault.New(fault.DatabaseReplaced, filepath.Base(f.path), err)
	}
	return f.fault
}

func (f *sqliteFile) compare() error {
	for name, opened := range f.opened {
		present, err := os.Stat(name)
		if err != nil {
			return err
		}
		if !os.SameFile(opened, present) {
			return fmt.Errorf("%s is another file", name)
		}
	}
	// The header changes at checkpoints, and its counter then only rises. It may wrap around.
	const farAhead = 1 << 24
	counter, usesLog, err := f.readHeader()
	if err != nil || !usesLog || f.counter != 0 && counter-f.counter > farAhead {
		return fmt.Errorf("%s has been written over", f.path)
	}
	f.counter = counter
	return nil
}

// raiseCounter starts at a random number, so that two databases differ.
func (tx *txn) raiseCounter() {
	var counter int32
	tx.get(sqlf(`PRAGMA user_version`), &counter)
	if counter == 0 {
		counter = rand.Int32()
	}
	tx.exec(fmt.Sprintf(`PRAGMA user_version = %d`, counter+1))
}

// close ends the connections first, and only then the descriptor whose closing drops their locks.
func (f *sqliteFile) close(pools ...*sql.DB) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	// The last connection to close copies its log into the file, which must not happen to a replacement.
	// The connections then end with the process.
	if f.fault != nil || f.anchor != nil && f.compare() != nil {
		return nil
	}
	var err error
	if f.anchor != nil {
		err = f.anchor.Close()
		f.anchor = nil
	}
	for _, db := range pools {
		err = errors.Join(err, db.Close())
	}
	if f.header != nil {
		err = errors.Join(err, f.header.Close())
		f.header = nil
	}
	return err
}

// markSent leaves, beside the database, the revision at which a replay last began a batch.
// A copy that is later written over the database is the same file to the system, but falls short of this mark.
func (f *sqliteFile) markSent(revision int64) error {
	return classify(os.WriteFile(f.markPath(), []byte(strconv.FormatInt(revision, 10)), 0o600))
}

func (f *sqliteFile) markPath() string { return f.path + "-sent" }

// noteSetback makes every queue's identity out of date if the database falls short of the mark.
// It runs before a process's first write, since each write brings the revision closer to the mark.
func (f *sqliteFile) noteSetback(tx *txn) {
	text, _ := os.ReadFile(f.markPath()) // there is none before the first replay
	mark, _ := strconv.ParseInt(string(text), 10, 64)
	tx.exec(`UPDATE queue SET database_id = 'set back', revision = ? WHERE (SELECT max(revision) FROM queue) < ?`, mark, mark)
}

// createPrivateFile keeps message data from other users; SQLite's side files inherit the mode.
func createPrivateFile(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// Exclusive, because closing a file that SQLite has open would drop this process's locks on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// canWriteBeside tries the nearest folder of a path that exists, since SQLite needs to make files there.
func canWriteBeside(path string) error {
	probe, err := os.CreateTemp(filepath.Dir(path), ".boqd-check-")
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path {
		return canWriteBeside(filepath.Dir(path))
	}
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
