//go:build containers

// Package realmq starts IBM's developer image through testcontainers. Starting it accepts IBM's
// licence, which limits its use to development.
package realmq

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"boqd/internal/mq/mqi"

	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/exec"
	"github.com/testcontainers/testcontainers-go/wait"
)

const (
	defaultImage = "icr.io/ibm-messaging/mq:9.4.5.0-r2"
	port         = "1414/tcp"
)

// The image's app user may not keep a message's context. A socket for each connection and a short
// heartbeat let tests break one connection at a time, and have it noticed soon.
const setup = `SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD(SETALL)
SET AUTHREC PROFILE('DEV.**') OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(PASSALL,SETALL)
ALTER CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN) SHARECNV(1) HBINT(5)`

// QueueManager is a running container.
type QueueManager struct {
	// Options connect as a user with every authority that boqd can use on queues named DEV.*.
	Options mqi.ConnectOptions
	// Address is the listener as host:port.
	Address   string
	container testcontainers.Container
}

// Start runs the image that BOQD_TEST_MQ_IMAGE names, or a known release, and waits until it is ready.
func Start(ctx context.Context) (*QueueManager, error) {
	qm := &QueueManager{Options: mqi.ConnectOptions{
		QueueManager: "QM1", Channel: "DEV.APP.SVRCONN", User: "app", Password: rand.Text()[:12],
	}}
	container, err := testcontainers.Run(ctx, cmp.Or(os.Getenv("BOQD_TEST_MQ_IMAGE"), defaultImage),
		testcontainers.WithEnv(map[string]string{
			"LICENSE": "accept", "MQ_QMGR_NAME": qm.Options.QueueManager, "MQ_ENABLE_EMBEDDED_WEB_SERVER": "false",
		}),
		testcontainers.WithExposedPorts(port),
		testcontainers.WithFiles(testcontainers.ContainerFile{
			Reader: strings.NewReader(qm.Options.Password), ContainerFilePath: "/run/secrets/mqAppPassword", FileMode: 0o644,
		}),
		testcontainers.WithWaitStrategyAndDeadline(5*time.Minute, wait.ForExec([]string{"chkmqready"}).WithStartupTimeout(5*time.Minute)),
	)
	qm.container = container
	if err == nil {
		err = qm.prepare(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start IBM MQ: %w", err), qm.Stop())
	}
	return qm, nil
}

func (qm *QueueManager) prepare(ctx context.Context) error {
	host, err := qm.container.Host(ctx)
	if err != nil {
		return err
	}
	mapped, err := qm.container.MappedPort(ctx, port)
	if err != nil {
		return err
	}
	qm.Options.ConnectionName = fmt.Sprintf("%s(%s)", host, mapped.Port())
	qm.Address = net.JoinHostPort(host, mapped.Port())
	_, err = qm.MQSC(ctx, setup)
	return err
}

// Stop removes the container.
func (qm *QueueManager) Stop() error { return testcontainers.TerminateContainer(qm.container) }

// MQSC runs commands, one a line, and returns what runmqsc printed. It fails if any of them does.
func (qm *QueueManager) MQSC(ctx context.Context, commands string) (string, error) {
	return qm.Exec(ctx, "sh", "-c", `printf '%s\n' "$1" | runmqsc "$2"`, "sh", commands, qm.Options.QueueManager)
}

// Exec runs a program in the container and returns its output.
func (qm *QueueManager) Exec(ctx context.Context, command ...string) (string, error) {
	status, stream, err := qm.container.Exec(ctx, command, exec.Multiplexed())
	if err != nil {
		return "", err
	}
	output, err := io.ReadAll(stream)
	if status != 0 {
		err = fmt.Errorf("exit status %d: %s", status, output)
	}
	return string(output), err
}
