package dashboard

import (
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"boqd/internal/config"
	"boqd/internal/message"
	"boqd/internal/message/messagetest"
	"boqd/internal/service"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/require"
)

// site is a dashboard on a private SQLite database, with a client that keeps cookies.
type site struct {
	*store.Store
	t           *testing.T
	databaseURL string
	queue       store.Queue
	server      *httptest.Server
	header      http.Header
}

func newSite(t *testing.T, adjust ...func(*Options)) *site {
	t.Parallel()
	s := &site{t: t, databaseURL: storetest.SQLite.URL(t), header: http.Header{}}
	s.Store = storetest.Open(t, s.databaseURL)
	s.queue = storetest.Queue(t, s.Store, backoutQueue)
	options := Options{Service: service.New(s.Store, nil, func() []string { return []string{s.queue.FullName()} }), Settings: config.Defaults(), Logger: slog.New(slog.DiscardHandler)}
	for _, change := range adjust {
		change(&options)
	}
	d, err := New(options)
	require.NoError(t, err)
	s.server = httptest.NewServer(d.Handler(map[string]http.Handler{"/healthz": http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}))
	t.Cleanup(s.server.Close)
	s.server.Client().Jar, err = cookiejar.New(nil)
	require.NoError(t, err)
	return s
}

func (s *site) park(reason string, messages ...message.Message) []int64 {
	return storetest.Park(s.t, s.Store, s.queue, store.Poison, reason, messages...)
}

func orders(first, count int) (messages []message.Message) {
	for i := range count {
		messages = append(messages, messagetest.Event("2027-01-02T10:00:00Z", "A-"+strconv.Itoa(first+i)))
	}
	return messages
}

// answer is a response, after any redirects.
type answer struct {
	status int
	path   string
	header http.Header
	html   string
}

var anyTag = regexp.MustCompile(`<[^>]*>`)

// text is what a person reads on the page.
func (a answer) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(anyTag.ReplaceAllString(a.html, ""))), " ")
}

// find returns the first group of a pattern, which the page must have.
func (s *site) find(a answer, pattern string) string {
	s.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(a.html)
	require.NotNil(s.t, match, "%s is not in %s", pattern, a.text())
	return html.UnescapeString(match[1])
}

func (s *site) send(method, path, contentType string, body io.Reader) answer {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.server.URL+path, body)
	require.NoError(s.t, err)
	request.Header = s.header.Clone()
	request.Header.Set("Content-Type", contentType)
	response, err := s.server.Client().Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return answer{response.StatusCode, response.Request.URL.RequestURI(), response.Header, string(content)}
}

func (s *site) get(path string) answer { return s.send(http.MethodGet, path, "", nil) }

// read is get for a page that must be there.
func (s *site) read(path string) string {
	s.t.Helper()
	page := s.get(path)
	require.Equal(s.t, http.StatusOK, page.status, "%s: %s", path, page.text())
	return page.text()
}

// post takes names and values in turn.
func (s *site) post(path string, fields ...string) answer {
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return s.send(http.MethodPost, path, "application/x-www-form-urlencoded", strings.NewReader(form.Encode()))
}

// confirmationForm finds where a confirmation is posted.
const confirmationForm = `method="post" action="([^"]*confirm[^"]*)"`

// confirmation opens a confirmation page and returns where its form is posted.
func (s *site) confirmation(query string) string {
	return s.find(s.get("/dashboard/confirm?"+query), confirmationForm)
}

func (s *site) allJobs() []store.Job {
	jobs, err := s.Jobs(s.t.Context(), 0, 100)
	require.NoError(s.t, err)
	return jobs
}
