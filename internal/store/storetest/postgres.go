package storetest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/modules/postgres"
)

const urlVariable = "BOQD_TEST_DATABASE_URL"

var stopPostgres = func() {}

// sharedPostgres returns the URL of this test process's server, or "" if there is no way to get one.
var sharedPostgres = sync.OnceValues(func() (string, error) {
	if given := os.Getenv(urlVariable); given != "" {
		return given, nil
	}
	if exec.Command("docker", "version").Run() == nil {
		return startContainer()
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // not on the PATH
	for _, name := range append([]string{"initdb"}, debian...) {
		if initdb, err := exec.LookPath(name); err == nil {
			return startCluster(initdb)
		}
	}
	return "", nil
})

func startContainer() (string, error) {
	ctx := context.Background()
	container, err := postgres.Run(ctx, "postgres:17", postgres.BasicWaitStrategies(), testcontainers.WithCmdArgs("-c", "max_connections=300"))
	stopPostgres = func() { _ = testcontainers.TerminateContainer(container) }
	if err != nil {
		return "", err
	}
	return container.ConnectionString(ctx, "sslmode=disable")
}

func startCluster(initdb string) (string, error) {
	dir, err := os.MkdirTemp("", "boqd-postgres-")
	if err != nil {
		return "", err
	}
	stopPostgres = func() { _ = os.RemoveAll(dir) }
	owner, err := clusterOwner(dir)
	if err != nil {
		return "", err
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(filepath.Dir(initdb), name), args...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	if output, err := command("initdb", "-D", dir, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync").CombinedOutput(); err != nil {
		return "", fmt.Errorf("initdb: %w: %s", err, output)
	}
	port, err := freePort()
	if err != nil {
		return "", err
	}
	server := command("postgres", "-D", dir, "-h", "127.0.0.1", "-p", port, "-k", "", "-N", "300")
	if err := server.Start(); err != nil {
		return "", err
	}
	stopPostgres = func() {
		_ = server.Process.Signal(syscall.SIGQUIT)
		_ = server.Wait()
		_ = os.RemoveAll(dir)
	}
	address := "postgres://postgres@127.0.0.1:" + port + "/postgres?sslmode=disable"
	return address, awaitPostgres(address)
}

// clusterOwner hands dir to the postgres user when tests run as root, which PostgreSQL refuses to be.
func clusterOwner(dir string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid)
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}

func awaitPostgres(address string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for {
		conn, err := pgx.Connect(ctx, address)
		if err == nil {
			return conn.Close(ctx)
		}
		if ctx.Err() != nil {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}
