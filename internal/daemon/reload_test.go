package daemon_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/mq/sim"
	"boqd/internal/store"
)

const oneQueue = "BackoutQueueName: " + boq

// reloads returns what the audit log says has changed, oldest first.
func (s *site) reloads() (changes []string) {
	events, err := s.store().Audit(s.t.Context(), 0, 100)
	require.NoError(s.t, err)
	for _, e := range slices.Backward(events) {
		if e.Type == store.SettingsReloaded {
			changes = append(changes, e.Queue+" "+strings.Join(e.Data.Settings, ","))
		}
	}
	return changes
}

func TestAChangedFileAppliesFromTheNextPass(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.configure(oneQueue)
		s.add(1)
		s.start(nil)
		require.Equal(t, 1, s.bounce())
		s.configure(oneQueue, "Rules: [{Name: all, Action: park}]")
		s.until(59 * time.Second)
		assert.Equal(t, 1, s.qm.Depth(boq), "a reload makes no pass of its own")
		s.until(61 * time.Second)
		assert.Equal(t, 1, s.status(boq).Poison)
		assert.Equal(t, []string{"ORDERS.BOQ Rules"}, s.reloads())
	})
}

func TestAPassEndsUnderTheSettingsThatItBeganWith(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.configure(oneQueue, "MaxRetriesPerSecond: 1")
		s.add(20)
		s.start(nil)
		s.configure(oneQueue, "RetryCount: 0")
		s.until(30 * time.Second)
		assert.Equal(t, 20, s.bounce())
	})
}

func TestQueuesComeAndGoWithASwappedLink(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		// This is how Kubernetes lays a ConfigMap out, and replaces it.
		folder := t.TempDir()
		publish := func(version, queues string) {
			require.NoError(t, os.Mkdir(filepath.Join(folder, version), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(folder, version, "boqd.yaml"), s.settingsText("Queues:"+queues), 0o600))
			require.NoError(t, os.Symlink(version, filepath.Join(folder, "..data_tmp")))
			require.NoError(t, os.Rename(filepath.Join(folder, "..data_tmp"), filepath.Join(folder, "..data")))
		}
		kept := defineQueues(s.qm, "KEPT", 1, "")
		publish("..1", kept+defineQueues(s.qm, "OLD", 1, ""))
		s.file = filepath.Join(folder, "boqd.yaml")
		require.NoError(t, os.Symlink("..data/boqd.yaml", s.file))
		s.start(nil)
		require.Equal(t, 2, bounceEach(s.qm, "KEPT", 1)+bounceEach(s.qm, "OLD", 1))

		publish("..2", kept+defineQueues(s.qm, "NEW", 1, ""))
		s.until(5 * time.Second)
		assert.Equal(t, 1, bounceEach(s.qm, "NEW", 1))
		s.until(65 * time.Second)
		assert.Equal(t, []int{1, 0, 1}, []int{bounceEach(s.qm, "KEPT", 1), bounceEach(s.qm, "OLD", 1), bounceEach(s.qm, "NEW", 1)})
		assert.Equal(t, store.NoInstance, s.status("OLD0.BOQ").State)
		assert.Equal(t, []string{"OLD0.BOQ Queues", "NEW0.BOQ Queues"}, s.reloads())
	})
}

func TestABadFileLeavesTheRunningSettingsInForce(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.configure(oneQueue)
		listener := newPipeListener()
		s.start(listener)
		s.add(1)
		s.configure(oneQueue, "RetryCount: many")
		s.until(61 * time.Second)
		assert.Equal(t, 1, s.bounce())
		assert.Equal(t, 1, s.logged("settings refused"))
		_, metrics := listener.get(t, "/metrics")
		assert.Contains(t, metrics, "boqd_settings_refused 1")
		notices := s.status(boq).Instances[0].Notices
		require.Len(t, notices, 1)
		assert.Equal(t, fault.SettingsRefused, notices[0].Kind)
		assert.Contains(t, notices[0].Detail, "RetryCount")

		s.configure(oneQueue)
		s.until(65 * time.Second)
		_, metrics = listener.get(t, "/metrics")
		assert.Contains(t, metrics, "boqd_settings_refused 0")
		assert.Empty(t, s.status(boq).Instances[0].Notices)
		assert.Empty(t, s.reloads())
	})
}

func TestAFileThatIsStillBeingWrittenIsNotRead(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		const rules = "Rules: [{Name: all, Action: park}]"
		s.configure(oneQueue, rules)
		s.start(nil)
		s.until(900 * time.Millisecond)
		s.configure(oneQueue)
		s.until(1500 * time.Millisecond)
		s.configure(oneQueue, rules)
		s.until(10 * time.Second)
		assert.Empty(t, s.reloads())
	})
}

func TestAMendedSecretIsTriedAtOnce(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.qm.Configure(sim.ManagerSpec{User: "app", Password: "open sesame"})
		secret := filepath.Join(t.TempDir(), "password")
		require.NoError(t, os.WriteFile(secret, []byte("wrong"), 0o600))
		s.configure(oneQueue, "User: app", "PasswordFile: "+secret)
		s.add(1)
		s.start(nil)
		require.NoError(t, os.WriteFile(secret, []byte("open sesame\n"), 0o600))
		s.until(5 * time.Second)
		assert.Equal(t, 1, s.bounce())
		assert.Equal(t, []string{"ORDERS.BOQ Password"}, s.reloads())
		assert.Zero(t, s.logged("sesame"))
	})
}

func TestAHangUpReloadsLoginsAndNamesWhatNeedsARestart(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		first, second := strings.Repeat("a", 40), strings.Repeat("b", 40)
		s.configure(oneQueue, "Dashboard: {Tokens: [{Name: ci, Role: viewer, Token: "+first+"}]}")
		listener := newPipeListener()
		s.start(listener)
		s.configure(oneQueue, "Dashboard: {Listen: ':9090', Tokens: [{Name: ci, Role: viewer, Token: "+second+"}]}")
		s.hangUps <- syscall.SIGHUP
		s.until(time.Millisecond)
		for token, want := range map[string]int{first: http.StatusUnauthorized, second: http.StatusOK} {
			status, _ := listener.getWithToken(t, "/api/v1/queues", token)
			assert.Equal(t, want, status)
		}
		notices := s.status(boq).Instances[0].Notices
		require.Len(t, notices, 1)
		assert.Equal(t, "A change to Dashboard.Listen is not in force yet.", notices[0].Cause)
		assert.Equal(t, 1, s.logged("restart needed"))
		assert.Equal(t, []string{"ORDERS.BOQ Dashboard.Tokens"}, s.reloads())
	})
}

func TestAReloadNeverMovesToAnotherDatabase(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.configure(oneQueue)
		s.start(nil)
		running, other := s.settings.DatabaseURL, filepath.Join(t.TempDir(), "other.db")
		s.settings.DatabaseURL = config.Secret("sqlite:" + other)
		s.configure(oneQueue, "RetryCount: 0")
		s.settings.DatabaseURL = running
		s.add(1)
		s.until(61 * time.Second)
		assert.NoFileExists(t, other)
		status := s.status(boq)
		assert.Equal(t, 1, status.Poison)
		assert.Equal(t, "DatabaseUrl", status.Instances[0].Notices[0].Object)
	})
}
