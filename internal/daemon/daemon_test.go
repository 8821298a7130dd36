package daemon_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/config"
	"boqd/internal/message/compose"
	"boqd/internal/mq/sim"
	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

func TestANinetySecondDelayOnTheMinuteSchedule(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.settings.SleepDurationBetweenRetries = 90
		s.add(1)
		s.start(nil)
		for retry, at := range []time.Duration{2 * time.Minute, 4 * time.Minute} {
			s.until(at - time.Millisecond)
			assert.Equal(t, []int{retry, retry}, []int{s.qm.Counts().Gets, s.qm.Counts().Puts}, "nothing touches it while it waits")
			s.until(at)
			assert.Equal(t, 1, s.bounce())
		}
	})
}

func TestReconnectionSlowsDownAndIsLoggedOnce(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.add(1)
		s.qm.Stop()
		s.start(nil)
		s.until(170 * time.Second)
		seconds := func(n time.Duration) time.Duration { return n * time.Second }
		assert.Equal(t, []time.Duration{0, seconds(10), seconds(20), seconds(30), seconds(40), seconds(100), seconds(160)}, s.connects)
		assert.Equal(t, 1, s.logged("cannot be reached"))

		s.qm.Start()
		s.until(seconds(220))
		assert.Equal(t, 1, s.bounce(), "the pass that was missed is made at once, and only one")
		assert.Equal(t, 1, s.logged("recovered"))
	})
}

func TestRefusedCredentialsAreTriedEveryFiveMinutes(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.qm.Configure(sim.ManagerSpec{User: "app", Password: "right"})
		s.settings.User, s.settings.Password = "app", "wrong"
		s.start(nil)
		s.until(11 * time.Minute)
		assert.Equal(t, []time.Duration{0, 5 * time.Minute, 10 * time.Minute}, s.connects)
		assert.Zero(t, s.logged("wrong"))
	})
}

func TestInstancesMakeOnePassATickBetweenThem(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.settings.RetryCount = 100
		for n := range 3 {
			s.until(time.Duration(n) * 7 * time.Second)
			s.start(nil)
		}
		s.add(1)
		delivered := 0
		for second := 15; second < 200; second++ {
			s.until(time.Duration(second) * time.Second)
			delivered += s.bounce()
		}
		assert.Equal(t, 3, delivered)
		assert.Zero(t, s.logged("blocked"))
	})
}

func TestRatesAreKept(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.settings.MaxRetriesPerSecond = 2
		s.add(150)
		s.start(nil)
		s.until(9900 * time.Millisecond)
		assert.Equal(t, 20, s.qm.Depth(req))
		s.until(59900 * time.Millisecond)
		assert.Equal(t, 120, s.qm.Depth(req))
		s.until(100 * time.Second)
		assert.Len(t, s.qm.Drain(req), 150)

		db := s.store()
		queue := storetest.Queue(t, db, boq)
		for range 30 {
			storetest.Park(t, db, queue, store.Poison, "test", compose.Text("parked"))
		}
		jobs, err := db.CreateJobs(t.Context(), store.JobRequest{Kind: store.Replay, Options: store.JobOptions{Rate: 5}})
		require.NoError(t, err)
		s.until(102900 * time.Millisecond)
		assert.Equal(t, 15, s.qm.Depth(req), "it starts within half a second")
		assert.Zero(t, s.qm.OpenUnits())
		s.until(110 * time.Second)
		job, err := db.Job(t.Context(), jobs[0].ID)
		require.NoError(t, err)
		assert.Equal(t, store.Completed, job.State)
	})
}

func TestAnOperatorCanAskForAPass(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.start(nil)
		s.add(1)
		require.NoError(t, s.store().RequestPass(t.Context(), boq, store.Actor{}))
		s.until(time.Second)
		assert.Equal(t, 1, s.bounce())
		s.until(50 * time.Second)
		assert.Zero(t, s.bounce())
	})
}

func TestExpiryRunsAtItsHourAndMakesUpAMissedNight(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		var err error
		s.settings.ExpirySchedule, err = config.ParseSchedule("CRON_TZ=UTC 3 0 * * *")
		require.NoError(t, err)
		s.settings.OlderDeadLetterQueueExpirationDays = new(1)
		s.settings.MessageKeyStrategy = []string{"business-event"}
		parkAndStop := func() {
			s.qm.Add(boq, compose.Text("no key"))
			s.start(nil)()
		}
		const night = 24*time.Hour + 3*time.Minute
		parkAndStop()
		s.until(4 * time.Minute)
		parkAndStop()

		s.until(night - time.Minute)
		stop := s.start(nil)
		s.until(night - time.Second)
		assert.Zero(t, s.logged("msg=expired"))
		s.until(night)
		assert.Equal(t, 1, s.logged("msg=expired"))
		stop()

		s.until(60 * time.Hour)
		s.start(nil)
		assert.Equal(t, 2, s.logged("msg=expired"))
	})
}

func TestAHungCallFailsHealthAndDoesNotDelayShutdown(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.add(1)
		release := make(chan struct{})
		s.qm.Intercept(func(call sim.Call) sim.Fault {
			if call.Verb == "MQCMIT" {
				<-release
			}
			return sim.Fault{}
		})
		listener := newPipeListener()
		stop := s.start(listener)
		s.until(59 * time.Second)
		status, _ := listener.get(t, "/healthz")
		assert.Equal(t, http.StatusOK, status)
		s.until(61 * time.Second)
		status, body := listener.get(t, "/healthz")
		assert.Equal(t, http.StatusServiceUnavailable, status)
		assert.Contains(t, body, "has not returned")
		status, _ = listener.get(t, "/readyz")
		assert.Equal(t, http.StatusOK, status)

		stop()
		assert.Less(t, time.Since(s.started), 71*time.Second)
		close(release)
		s.until(2 * time.Minute)
	})
}
