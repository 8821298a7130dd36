package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"boqd/internal/mq/sim"

	"github.com/stretchr/testify/require"
)

func TestPutMoveAndReadDepths(t *testing.T) {
	qm := sim.New("QM1")
	call := func(method, path string) *httptest.ResponseRecorder {
		response := httptest.NewRecorder()
		admin{qm, []string{"REQ", "BOQ"}}.handler().ServeHTTP(response, httptest.NewRequest(method, path, strings.NewReader("event")))
		return response
	}
	require.Equal(t, "REQ 1\nBOQ 0\n", call("POST", "/queues/REQ").Body.String())
	require.Equal(t, http.StatusNotFound, call("POST", "/queues/REQ/move/TYPO").Code)
	call("POST", "/queues/REQ/move/BOQ")
	require.Equal(t, "REQ 0\nBOQ 1\n", call("GET", "/queues").Body.String())
	require.Equal(t, "event", string(qm.Messages("BOQ")[0].Data))
}
