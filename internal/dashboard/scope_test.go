package dashboard

import (
	"errors"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// addQueue gives the site another queue, with a held message of order A-1.
func (s *site) addQueue(name string, profile store.Profile) store.Queue {
	profile.KeyStrategy = []string{"body"}
	q, err := s.Register(s.t.Context(), "QM1", name, profile, false)
	require.NoError(s.t, err)
	ids := storetest.Park(s.t, s.Store, q, store.Poison, "theirs", orders(1, 1)...)
	_, err = s.CreateJobs(s.t.Context(), store.JobRequest{Kind: store.Hold, Filter: store.Filter{IDs: ids}})
	require.NoError(s.t, err)
	return q
}

var (
	content   = regexp.MustCompile(`(?s)<main.*</main>`)
	pageLinks = regexp.MustCompile(`<(?:a [^>]*href|form [^>]*method="post" action)="(/dashboard[^"]*|\?[^"]*)"[^>]*>([^<]*)`)
)

var narrowable = []string{"?", "/poison?", "/search?group=reason&", "/search?search=A-1&", "/trace?value=A-1&", "/jobs?", "/audit?"}

func TestEveryPageCanBeNarrowedToAQueue(t *testing.T) {
	s := newSite(t)
	s.addQueue("OTHER.BOQ", store.Profile{OpenDashboard: true})
	s.park("ours", orders(1, 2)...)
	for _, path := range narrowable {
		assert.Regexp(t, "OTHER.BOQ|Theirs", content.FindString(s.get("/dashboard"+path).html), path)

		page := s.get("/dashboard" + path + "queue=ORDERS.BOQ")
		require.Equal(t, http.StatusOK, page.status, path)
		assert.NotRegexp(t, "OTHER.BOQ|Theirs", content.FindString(page.html), path)
		assert.Contains(t, page.html, "<option selected>ORDERS.BOQ@QM1", path)
		assert.Equal(t, strings.TrimRight("/dashboard"+path, "?&"), s.find(page, `href="([^"]*)">Show all queues`))

		assert.Equal(t, http.StatusNotFound, s.get("/dashboard"+path+"queue=NO.BOQ").status, path)
	}
	assert.NotContains(t, s.read("/dashboard/confirm?action=replay"), "All 2 queues")
	assert.Contains(t, s.read("/dashboard/poison"), "All 2 queues")
	assert.Contains(t, s.read("/dashboard/poison"), "Poison 3 ")
	assert.Contains(t, s.read("/dashboard/poison?queue=ORDERS.BOQ"), "Poison 2 ")
	for _, path := range []string{"/trace?value=A-2", "/search?search=A-2"} {
		assert.Contains(t, s.read("/dashboard"+path+"&queue=OTHER.BOQ"), "No message of OTHER.BOQ@QM1 has this identifier")
	}
}

func TestNoLinkLosesTheChosenQueue(t *testing.T) {
	s := newSite(t)
	s.addQueue("OTHER.BOQ", store.Profile{OpenDashboard: true})
	s.park("ours", orders(1, 2)...)
	assert.Contains(t, s.post(s.confirmation("action=hold&queue=ORDERS.BOQ")).path, "queue=ORDERS.BOQ")
	assert.NotContains(t, s.post(s.confirmation("action=release&id=1")).path, "queue=")

	visited := map[string]bool{}
	for next := []string{"/dashboard?queue=ORDERS.BOQ", "/dashboard/trace?value=A-1&queue=ORDERS.BOQ"}; len(next) > 0; next = next[1:] {
		path, _, _ := strings.Cut(next[0], "?")
		if visited[path] && path != "/dashboard/trace" {
			continue
		}
		for _, link := range pageLinks.FindAllStringSubmatch(s.get(next[0]).html, -1) {
			target := html.UnescapeString(link[1])
			if strings.Contains(link[2], "all queues") || regexp.MustCompile(`^Download|^$`).MatchString(link[2]) {
				continue
			}
			assert.Contains(t, target, "queue=ORDERS.BOQ", "on %s", next[0])
			if !visited[path] && strings.HasPrefix(link[0], "<a") && target[0] == '/' {
				next = append(next, target)
			}
		}
		visited[path] = true
	}
	for _, path := range []string{"/messages/2", "/messages/2/edit", "/jobs/2", "/confirm", "/import", "/settings"} {
		assert.True(t, visited["/dashboard"+path], path)
	}
}

func TestSettingsShowAnyQueues(t *testing.T) {
	s := newSite(t, func(o *Options) {
		orders := config.Defaults()
		orders.QueueManagerName = "QM1"
		orders.BackoutQueueName = backoutQueue
		orders.RetryCount = 17
		orders.Password = "open-sesame"
		o.Settings.Queues = []config.Settings{orders}
	})
	s.addQueue("OTHER.BOQ", store.Profile{OpenDashboard: true, AllowedQueues: []string{"STOCK.*"}, PoisonDays: 9, DeletesPoison: true, DeadLetterDays: 30})

	assert.Contains(t, s.read("/dashboard/settings"), "Queues[0].RetryCount17")
	own := s.read("/dashboard/settings?queue=ORDERS.BOQ")
	assert.Regexp(t, "[^.]RetryCount17", own)
	assert.NotContains(t, own, "open-sesame")

	other := s.read("/dashboard/settings?queue=OTHER.BOQ")
	assert.Regexp(t, `Another instance serves OTHER.BOQ@QM1.*AllowedQueuesSTOCK\.\*.*PoisonMessagesExpirationDays9.*QueueExpirationDays–`, other)
	assert.NotContains(t, other, "RetryCount")

	require.NoError(t, s.Close())
	assert.Contains(t, s.read("/dashboard/settings"), "Queues[0].RetryCount17", "with no database")
}

func TestAnInstanceWithNoLoginShowsNothingOfAGuardedQueue(t *testing.T) {
	s := newSite(t)
	s.addQueue("OTHER.BOQ", store.Profile{OpenDashboard: true})
	secret := s.addQueue("SECRET.BOQ", store.Profile{})
	guarded := store.Instance{ID: "guarded", Notices: []*fault.Fault{fault.New(fault.SettingsRefused, "", errors.New("SECRET.BOQ is listed twice"))}}
	require.NoError(t, s.Heartbeat(t.Context(), map[int64]store.Instance{secret.QueueID: guarded, s.queue.QueueID: guarded}))

	paths := []string{"/dashboard/settings?", "/api/v1/queues?", "/api/v1/jobs?", "/api/v1/audit?", "/api/v1/settings?"}
	for _, path := range narrowable {
		paths = append(paths, "/dashboard"+path)
	}
	for _, path := range paths {
		page := s.get(path)
		assert.Equal(t, http.StatusOK, page.status, path)
		assert.NotContains(t, page.html, "SECRET", path)
		assert.Equal(t, http.StatusNotFound, s.get(path+"queue=SECRET.BOQ").status, path)
	}
	assert.NotContains(t, s.get("/api/v1/queues/ORDERS.BOQ").html, "SECRET")
}
