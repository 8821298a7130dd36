package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"boqd/internal/config"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// send posts one payload. Its error never quotes the URL.
func send(ctx context.Context, hook config.Webhook, p payload) error {
	body, err := json.Marshal(p)
	if err != nil {
		return err
	}
	signer, err := standardwebhooks.NewWebhook(hook.Secret.Reveal())
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := signer.Sign(p.id, now, body)
	if err != nil {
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
	request.Header.Set(standardwebhooks.HeaderWebhookID, p.id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	// Not an http.Client, which follows redirects and puts the URL in its errors.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	return nil
}
