package api_test

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"boqd/internal/access"
	"boqd/internal/api"
	"boqd/internal/config"
	"boqd/internal/service"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/go-chi/chi/v5"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const (
	operatorToken = "operator-0123456789abcdef0123456789"
	viewerToken   = "viewer-0123456789abcdef0123456789"
)

// site is the API behind its guard, under the prefix /boqd. It checks each response against the API's own document.
type site struct {
	t           *testing.T
	databaseURL string
	store       *store.Store
	queue       store.Queue
	server      *httptest.Server
	log         bytes.Buffer
	token       string
	schemas     *jsonschema.Compiler
	succeeded   map[string]bool // by method and path
	document    struct {
		Servers []struct{ URL string }
		Paths   map[string]map[string]struct{ Responses map[string]json.RawMessage }
	}
}

func newSite(t *testing.T, engine storetest.Engine) *site {
	s := &site{t: t, databaseURL: engine.URL(t), token: operatorToken, schemas: jsonschema.NewCompiler(), succeeded: map[string]bool{}}
	s.store = storetest.Open(t, s.databaseURL)
	s.queue = storetest.Queue(t, s.store, "A/1.BOQ")
	settings := config.Defaults()
	settings.Password, settings.Dashboard.PublicURL = "open-sesame", "http://localhost/boqd"
	settings.Dashboard.Tokens = []config.Token{
		{Name: "deploy", Token: operatorToken, Role: config.RoleOperator}, {Name: "monitor", Token: viewerToken, Role: config.RoleViewer},
	}
	guard, err := access.New(access.Options{Settings: settings.Dashboard, SessionKey: s.store.SessionKey, Refuse: api.Refuse})
	require.NoError(t, err)
	router := chi.NewRouter()
	router.Mount("/api/v1", api.New(service.New(s.store, nil, nil), settings, guard, slog.New(slog.NewTextHandler(&s.log, nil))))
	s.server = httptest.NewServer(guard.StripPrefix(guard.Protect(router)))
	t.Cleanup(s.server.Close)

	response := s.send(http.MethodGet, "/openapi.json", "")
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &s.document))
	require.NoError(t, s.schemas.AddResource("urn:document", decode[any](t, string(text))))
	s.schemas.AssertFormat()
	return s
}

func (s *site) send(method, target, body string) *http.Response {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.server.URL+"/boqd/api/v1"+target, strings.NewReader(body))
	require.NoError(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := s.server.Client().Do(request)
	require.NoError(s.t, err)
	return response
}

// call sends a request such as "GET /jobs", requires a status, and returns the body.
func (s *site) call(status int, request string, body ...string) string {
	s.t.Helper()
	method, target, _ := strings.Cut(request, " ")
	response := s.send(method, target, strings.Join(body, ""))
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	require.Equal(s.t, status, response.StatusCode, "%s: %s", request, text)

	path, _, _ := strings.Cut(target, "?")
	path = "/api/v1" + queueInPath.ReplaceAllString(idInPath.ReplaceAllString(path, "/{id}"), "/queues/{queue}")
	method, code, mediaType := strings.ToLower(method), "default", response.Header.Get("Content-Type")
	if status < http.StatusBadRequest {
		code, s.succeeded[method+path] = strconv.Itoa(status), true
	}
	escape := func(part string) string { return url.PathEscape(strings.ReplaceAll(part, "/", "~1")) }
	schema, err := s.schemas.Compile("urn:document#/paths/" + escape(path) + "/" + method + "/responses/" + code + "/content/" + escape(mediaType) + "/schema")
	require.NoError(s.t, err, "the document lacks this response")
	if !strings.HasPrefix(response.Header.Get("Content-Disposition"), "attachment") {
		require.NoError(s.t, schema.Validate(decode[any](s.t, string(text))), request)
	}
	return string(text)
}

var idInPath, queueInPath = regexp.MustCompile(`/\d+\b`), regexp.MustCompile(`^/queues/[^/]+`)

func decode[Value any](t *testing.T, text string) (value Value) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}
