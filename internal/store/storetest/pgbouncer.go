package storetest

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// pgBouncerSettings wipe a session after each transaction, so that whatever relies on one fails every time and not now and then.
const pgBouncerSettings = `[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = trust
auth_file = users
pool_mode = transaction
default_pool_size = 4
server_idle_timeout = 2
max_client_conn = 500
server_reset_query = DISCARD ALL
server_reset_query_always = 1
`

var stopPgBouncer = func() {}

// Pooled returns the way to one of the tests' PostgreSQL databases through PgBouncer, in transaction mode.
func Pooled(t testing.TB, databaseURL string) string {
	pooler, err := sharedPgBouncer()
	if pooler == "" && err == nil {
		t.Skip("needs pgbouncer")
	}
	require.NoError(t, err)
	address, err := url.Parse(databaseURL)
	require.NoError(t, err)
	address.Host, address.RawQuery = pooler, "sslmode=disable"
	return address.String()
}

// sharedPgBouncer returns the host and port of this test process's pooler, or "" if none is installed.
var sharedPgBouncer = sync.OnceValues(func() (string, error) {
	for _, name := range []string{"pgbouncer", "/usr/sbin/pgbouncer"} {
		if program, err := exec.LookPath(name); err == nil {
			return startPgBouncer(program)
		}
	}
	return "", nil
})

func startPgBouncer(program string) (string, error) {
	server, err := sharedPostgres()
	if err != nil {
		return "", err
	}
	address, err := url.Parse(server)
	if err != nil {
		return "", err
	}
	port, err := freePort()
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "boqd-pgbouncer-")
	if err != nil {
		return "", err
	}
	stopPgBouncer = func() { _ = os.RemoveAll(dir) }
	owner, err := clusterOwner(dir) // it refuses to be root too
	if err != nil {
		return "", err
	}
	password, _ := address.User.Password()
	for name, text := range map[string]string{
		"settings": fmt.Sprintf(pgBouncerSettings, address.Hostname(), cmp.Or(address.Port(), "5432"), port),
		"users":    fmt.Sprintf("%q %q\n", address.User.Username(), password),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil { //nolint:gosec // only the folder's owner can reach it
			return "", err
		}
	}
	pooler := exec.Command(program, "settings")
	pooler.Dir, pooler.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
	if err := pooler.Start(); err != nil {
		return "", err
	}
	stopPgBouncer = func() {
		_ = pooler.Process.Kill()
		_ = pooler.Wait()
		_ = os.RemoveAll(dir)
	}
	address.Host, address.RawQuery = "127.0.0.1:"+port, "sslmode=disable"
	return address.Host, awaitPostgres(address.String())
}

// Limited returns the URL of a new database whose user the server gives only so many connections.
func Limited(t testing.TB, connections int) string {
	address, err := url.Parse(Postgres.URL(t))
	require.NoError(t, err)
	name := address.Path[1:]
	_, err = SQL(t, address.String()).Exec(fmt.Sprintf(
		`CREATE ROLE %[1]s LOGIN PASSWORD 'limited' CONNECTION LIMIT %[2]d; GRANT CREATE ON SCHEMA public TO %[1]s`, name, connections))
	require.NoError(t, err)
	address.User = url.UserPassword(name, "limited")
	return address.String()
}
