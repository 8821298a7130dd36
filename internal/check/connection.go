package check

import (
	"errors"
	"fmt"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
)

// connection is one way to reach a queue manager, with the queues that use it.
type connection struct {
	endpoint mq.Endpoint
	queues   []config.Settings
}

// byConnection groups queues, keeping their order.
func byConnection(queues []config.Settings, endpointOf EndpointOf) []connection {
	type identity struct {
		options   mqi.ConnectOptions
		tokenFile string
	}
	var connections []connection
	places := map[identity]int{}
	for _, queue := range queues {
		endpoint := endpointOf(queue)
		id := identity{endpoint.Options, endpoint.TokenFile}
		if _, seen := places[id]; !seen {
			places[id] = len(connections)
			connections = append(connections, connection{endpoint: endpoint})
		}
		shared := &connections[places[id]]
		shared.queues = append(shared.queues, queue)
	}
	return connections
}

// login is what a queue manager may refuse, and count towards locking an account.
type login struct {
	user, password, tokenFile string
}

func loginOf(endpoint mq.Endpoint) login {
	return login{endpoint.Options.User, endpoint.Options.Password, endpoint.TokenFile}
}

func (l login) hasSecret() bool { return l.password != "" || l.tokenFile != "" }

// connection connects once, and checks each of the queues over that session.
func (r *run) connection(c connection) {
	manager := c.endpoint.Options.QueueManager
	subject := "connection"
	if r.severalQueues {
		subject = "connection to " + manager
	}
	credentials := loginOf(c.endpoint)
	// Queue managers often share one directory of users, so a refusal counts for all of them.
	if refuser, refused := r.refusedBy[credentials]; refused {
		text := fmt.Sprintf("It was not tried, since %s refused the same credentials and another try could lock the account.", refuser)
		r.leaveUnchecked(Finding{Level: Error, Subject: subject, Text: text, Mend: "Mend that first, or try this one alone with --queue."}, c.queues)
		return
	}
	session, err := c.endpoint.Dial(nil)
	if err != nil {
		if f, ok := errors.AsType[*fault.Fault](err); ok && f.Kind == fault.CredentialsRefused && credentials.hasSecret() {
			r.refusedBy[credentials] = manager
		}
		r.leaveUnchecked(findingOf(Error, subject, err), c.queues)
		return
	}
	defer session.Close()
	shared := &checker{settings: c.queues[0], session: session}
	shared.ok(subject, "Queue manager %s accepts both of boqd's connections.", manager)
	shared.authorities("queue manager", mqi.Object{}, managerAuthority)
	r.findings = append(r.findings, shared.findings...)
	for i, queue := range c.queues {
		session.Endpoint = r.endpointOf(queue)
		if lost := r.queue(session, queue); lost && i+1 < len(c.queues) {
			r.leaveUnchecked(Finding{Level: Error, Subject: subject, Text: "The connection was lost.", Mend: "Check again."}, c.queues[i+1:])
			return
		}
	}
}

// leaveUnchecked reports a connection's failure once, instead of once for each of its queues.
func (r *run) leaveUnchecked(f Finding, queues []config.Settings) {
	if r.severalQueues {
		f.Text += " Not checked: " + config.SomeNames(config.Settings{Queues: queues}.QueueNames()) + "."
	}
	r.findings = append(r.findings, f)
	r.tally.unchecked += len(queues)
}
