package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"

	"boqd/internal/message"
	"boqd/internal/mq/sim"
)

// admin opens the simulator's side doors to curl. Every request is answered with the depths.
type admin struct {
	qm     *sim.QueueManager
	queues []string
}

func (a admin) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /queues", a.depths)
	mux.HandleFunc("POST /queues/{to}", a.put)
	mux.HandleFunc("POST /queues/{from}/move/{to}", a.move)
	return http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, message.MaxSize))
}

func (a admin) depths(w http.ResponseWriter, _ *http.Request) {
	for _, queue := range a.queues {
		fmt.Fprintln(w, queue, a.qm.Depth(queue))
	}
}

func (a admin) put(w http.ResponseWriter, r *http.Request) {
	if !a.defined(w, r.PathValue("to")) {
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	m := message.Message{Descriptor: message.NewDescriptor(), Data: body}
	copy(m.Descriptor.MsgID[:], rand.Text())
	a.qm.Add(r.PathValue("to"), m)
	a.depths(w, r)
}

func (a admin) move(w http.ResponseWriter, r *http.Request) {
	from, to := r.PathValue("from"), r.PathValue("to")
	if !a.defined(w, from) || !a.defined(w, to) {
		return
	}
	for _, m := range a.qm.Drain(from) {
		a.qm.Add(to, m)
	}
	a.depths(w, r)
}

func (a admin) defined(w http.ResponseWriter, queue string) bool {
	found := slices.Contains(a.queues, queue)
	if !found {
		http.Error(w, fmt.Sprintf("no queue %q: define it with --queue", queue), http.StatusNotFound)
	}
	return found
}
