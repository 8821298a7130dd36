package browser_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// browser is the one Chromium that all tests share, or nil if none is installed.
var browser context.Context

func TestMain(m *testing.M) {
	if path, err := exec.LookPath("chromium"); err == nil {
		options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
			chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.Flag("accept-lang", "en-GB"),
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
			// Chromium looks its maker's hosts up even with background networking off.
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
			chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		})
		allocator, quit := chromedp.NewExecAllocator(context.Background(), options...)
		defer quit()
		browser, _ = chromedp.NewContext(allocator)
		if err := chromedp.Do(browser); err != nil {
			log.Panicf("start %s: %v", path, err)
		}
	}
	m.Run()
}

// tab is one person's browser, with cookies of its own.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// newTab fails its test if a script throws or the content security policy has to stop anything.
func newTab(t *testing.T) tab {
	if browser == nil {
		t.Skip("chromium is not on PATH")
	}
	t.Parallel()
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	ctx, cancel := context.WithTimeout(ctx, patience)
	var watching sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		cancel()
		watching.Wait()
	})
	_, err := chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "America/Argentina/Buenos_Aires"})
	require.NoError(t, err)
	console := chromedp.Console(ctx)
	watching.Go(func() {
		for line, err := range console {
			if err == nil {
				assert.NotEqual(t, chromedp.ConsoleException, line.Type, line.Text)
				assert.NotContains(t, line.Text, "Content Security Policy")
			}
		}
	})
	return tab{t, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

// load runs steps that lead to another page, and returns its status.
func (b tab) load(steps ...chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, steps...)
	require.NoError(b.t, err)
	return int(response.Status)
}

func (b tab) open(url string) int { return b.load(chromedp.Navigate(url)) }

// follow clicks the link or button of the page's content that has the given text.
func (b tab) follow(text string) {
	b.t.Helper()
	b.load(chromedp.Click(fmt.Sprintf(`//main//*[self::a or self::button][normalize-space()=%q]`, text)))
}

func (b tab) signIn(s *stage, name string) {
	b.open(s.url)
	b.do(chromedp.SendKeys(chromedp.CSS("[name=name]"), name), chromedp.SetValue(chromedp.CSS("[name=password]"), password))
	b.follow("Sign in")
}

func evaluate[Result any](b tab, script string) Result {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[Result](script, chromedp.EvalAwaitPromise))
	require.NoError(b.t, err)
	return result
}

func (b tab) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf("document.querySelector(%q).innerText", selector))
}

// await waits for a page to change by itself.
func (b tab) await(selector, text string) {
	b.t.Helper()
	require.EventuallyWithT(b.t, func(t *assert.CollectT) {
		shown, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q).innerText", selector)))
		require.NoError(t, err)
		assert.Contains(t, shown, text)
	}, patience, 50*time.Millisecond)
}
