// Command mqsim serves a simulated queue manager to programs linked with the stand-in library.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"boqd/internal/mq/sim"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
)

type settings struct {
	listen, admin, name    string
	queues                 []string
	maxDepth, maxLength    uint32
	latency, commitLatency time.Duration
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := command().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func command() *cobra.Command {
	var s settings
	cmd := &cobra.Command{
		Use:   "mqsim",
		Short: "Serve a simulated queue manager, held in memory, to programs linked with the stand-in library",
		Example: `  mqsim --queue ORDERS.REQ,ORDERS.BOQ
  curl --data-binary @event.xml 127.0.0.1:1415/queues/ORDERS.BOQ   # put a file
  curl 127.0.0.1:1415/queues                                       # read the depths
  curl -X POST 127.0.0.1:1415/queues/ORDERS.REQ/move/ORDERS.BOQ    # play a failing consumer`,
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE:         s.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&s.listen, "listen", "127.0.0.1:1414", "address for MQ clients")
	flags.StringVar(&s.admin, "admin", "127.0.0.1:1415", "address for putting files and reading depths over HTTP")
	flags.StringVar(&s.name, "name", "QM1", "queue manager name")
	flags.StringSliceVar(&s.queues, "queue", []string{"ORDERS.REQ", "ORDERS.BOQ"}, "local queues to define")
	flags.Uint32Var(&s.maxDepth, "max-depth", 5000, "MAXDEPTH of each queue")
	flags.Uint32Var(&s.maxLength, "max-message-length", 4<<20, "MAXMSGL of the queues, the channel and the queue manager")
	flags.DurationVar(&s.latency, "latency", 0, "added to each call that waits for a reply")
	flags.DurationVar(&s.commitLatency, "commit-latency", 0, "added to each MQCMIT on top of --latency")
	return cmd
}

func (s *settings) run(cmd *cobra.Command, _ []string) error {
	qm := sim.New(s.name)
	qm.Configure(sim.ManagerSpec{MaxMessageLength: int(s.maxLength), ChannelMaxMessageLength: int(s.maxLength)})
	qm.SetLatency(s.latency, s.commitLatency)
	for _, queue := range s.queues {
		qm.Define(queue, sim.QueueSpec{MaxDepth: int(s.maxDepth), MaxMessageLength: int(s.maxLength)})
	}

	clients, err := net.Listen("tcp", s.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer clients.Close()
	operators, err := net.Listen("tcp", s.admin)
	if err != nil {
		return fmt.Errorf("--admin: %w", err)
	}
	address := clients.Addr().(*net.TCPAddr)
	fmt.Fprintf(cmd.OutOrStdout(), "Simulating %s at %s(%d); depths at http://%s/queues\n", s.name, address.IP, address.Port, operators.Addr())

	web := &http.Server{Handler: admin{qm, s.queues}.handler(), ReadHeaderTimeout: 10 * time.Second}
	servers, ctx := errgroup.WithContext(cmd.Context())
	servers.Go(func() error { return sim.Serve(qm, clients) })
	servers.Go(func() error { return web.Serve(operators) })
	<-ctx.Done()
	clients.Close()
	web.Close()
	if err := servers.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
