//go:build ibmmq && !containers

package e2e

import (
	"fmt"
	"regexp"
	"sync/atomic"
	"testing"

	"boqd/internal/message"
	"boqd/internal/mq/sim"
	"boqd/test/rig"
)

// Further request queues, for messages whose home is not the REQ.
const (
	payREQ   = "PAY.REQ"
	stockREQ = "STOCK.REQ"
)

// jobReport is a line of boqd jobs, with what says why it waits and where it sends.
type jobReport struct {
	job
	Status       string
	Destinations []destinationCount
}

type destinationCount struct {
	Queue    string
	Messages int
}

func reportOf(boqd rig.Program, jobID string) jobReport {
	boqd.T.Helper()
	return rig.One[jobReport](boqd, "jobs", "show", jobID)
}

// startJob runs a command that records one job, and returns the job's id.
func startJob(boqd rig.Program, args ...string) string {
	boqd.T.Helper()
	return fmt.Sprint(rig.One[job](boqd, args...).ID)
}

// tryCommand runs a command that may fail, and returns what it wrote to stderr.
func tryCommand(boqd rig.Program, args ...string) (stderr string, err error) {
	boqd.T.Helper()
	process := boqd.Start(args...)
	err = process.Wait()
	return process.Log(), err
}

// idOfOrder returns the id of the one stored message that has an order number.
func idOfOrder(boqd rig.Program, order string) string {
	boqd.T.Helper()
	return fmt.Sprint(rig.One[row](boqd, "list", "--search", order).ID)
}

func rowByID(boqd rig.Program, id string) row {
	boqd.T.Helper()
	return rig.One[row](boqd, "list", id)
}

// forQueue returns boqd as it is set up for NAME.BOQ and NAME.REQ, on the same queue manager and database.
func forQueue(r *rig.Rig, name string) rig.Program {
	r.MQ.Define(name+".BOQ", sim.QueueSpec{})
	r.MQ.Define(name+".REQ", sim.QueueSpec{})
	return r.With(rig.Settings{"BackoutQueueName": name + ".BOQ", "QueueName": name + ".REQ"})
}

var orderNumberElement = regexp.MustCompile(`numeroDeOrden>([^<]+)<`)

// ordersIn names events by their order numbers, which keeps a failure's report short.
func ordersIn(messages []message.Message) (orders []string) {
	for _, m := range messages {
		name := nameOf(m)
		if found := orderNumberElement.FindSubmatch(m.Data); found != nil {
			name = string(found[1])
		}
		orders = append(orders, name)
	}
	return orders
}

// twoToABatch makes a replay of events take several batches.
func twoToABatch() rig.Settings {
	return rig.Settings{"MaxBatchBytes": fmt.Sprint(len(event("A-0000").Data) * 5 / 2)}
}

// commitAfterPuts matches the first commit once the REQ has had so many puts, and so no commit that only removes a receipt.
func commitAfterPuts(n int32) func(sim.Call) bool {
	var puts atomic.Int32
	return func(c sim.Call) bool {
		if c.Verb == "MQPUT" && c.Queue == rig.REQ {
			puts.Add(1)
		}
		return isCommit(c) && puts.Load() >= n
	}
}

// killAtCommit kills boqd run --once during an MQ commit, which takes effect or not as cut says.
func killAtCommit(t *testing.T, qm *sim.QueueManager, boqd rig.Program, matches func(sim.Call) bool, cut sim.CutPoint) {
	t.Helper()
	commit := setTrap(t, qm, matches)
	worker := boqd.Start("run", "--once")
	commit.await()
	worker.Kill()
	commit.release(sim.Fault{Cut: cut})
	rig.Await(t, "its unit of work has ended", func() bool { return qm.OpenUnits() == 0 })
}
