package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"boqd/internal/config"
	"boqd/internal/store"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	requestTimeout = 15 * time.Second

	testEvent store.EventType = "webhook.test"
)

// refusal is an answer other than 2xx.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r *refusal) Error() string { return fmt.Sprintf("it answered with status %d", r.status) }

// SendTest posts a test about a queue, whatever the hook's Events and Queues. Its error never quotes the URL.
func SendTest(ctx context.Context, hook config.Webhook, about store.QueueRef, publicURL string) error {
	test := store.Event{QueueRef: about, At: time.Now(), Type: testEvent}
	return send(ctx, hook, []store.Alert{{Event: test}}, dashboardURL(publicURL))
}

// send posts alerts in one request. Its error never quotes the URL.
func send(ctx context.Context, hook config.Webhook, alerts []store.Alert, dashboardURL string) error {
	body, err := formatOf(hook).body(alerts, dashboardURL)
	if err != nil || body == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, hook.URL.Reveal(), bytes.NewReader(body))
	if err != nil {
		return errors.New("its Url is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "boqd")
	if hook.Secret != "" {
		if err := sign(request.Header, hook.Secret, alerts[0], body); err != nil {
			return err
		}
	}
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return post(request)
}

func sign(header http.Header, secret config.Secret, a store.Alert, body []byte) error {
	signer, err := standardwebhooks.NewWebhook(secret.Reveal())
	if err != nil {
		return err
	}
	// The same in every attempt, and from every instance. With the time, events of two databases differ too.
	id := fmt.Sprintf("evt_%d_%d", a.At.UnixMilli(), a.ID)
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return nil
}

func post(request *http.Request) error {
	// Not an http.Client, which follows redirects and puts the URL in its errors.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		// The error quotes a malformed answer, which may be an echo of the request.
		if strings.Contains(err.Error(), "malformed") {
			return errors.New("its answer is not HTTP")
		}
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32) // 0 if there is none
	return &refusal{status: response.StatusCode, retryAfter: time.Duration(seconds) * time.Second}
}
