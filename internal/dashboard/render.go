package dashboard

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"boqd/internal/access"
	"boqd/web"
)

// page is a template of web/templates/pages with its data.
type page struct {
	Name    string
	Section string // the entry of the menu that it belongs to
	Status  int
	Refresh int // seconds, or 0 for a page that stands still
	Content any
}

// frame is what the layout shows around a page.
type frame struct {
	page
	chooser
	AllQueues address
	Identity  access.Identity
	Simulated bool
	Language  *language
	Languages []*language
	Theme     string
	Here      address
	Now       time.Time
}

// pageTemplates parses each page when it is first shown, since most instances show few or none.
func pageTemplates(functions template.FuncMap) map[string]func() (*template.Template, error) {
	files, _ := fs.Glob(web.Files, "templates/pages/*.html") // embedded files cannot fail to be read
	pages := map[string]func() (*template.Template, error){}
	for _, file := range files {
		pages[strings.TrimSuffix(path.Base(file), ".html")] = sync.OnceValues(func() (*template.Template, error) {
			return template.New("layout.html").Funcs(functions).ParseFS(web.Files, "templates/*.html", file)
		})
	}
	return pages
}

func (d *Dashboard) render(w http.ResponseWriter, r *http.Request, p page) {
	f := frame{
		page: p, Identity: access.IdentityFrom(r.Context()), Simulated: d.Simulated, Language: d.languageOf(r),
		Languages: d.languages, Theme: choice(r, themeChoice), Here: address{Query: r.URL.Query()}, Now: d.Service.Now(),
	}
	f.chooser = chooserOf(r)
	// Above a form that acts, the choice of queue would look like a part of it.
	if slices.Contains([]string{"confirm", "edit", "import"}, p.Name) {
		f.Choices = nil
	}
	f.AllQueues = d.allQueues(r, p)
	var html bytes.Buffer
	parsed, err := f.Language.pages[p.Name]()
	if err == nil {
		err = parsed.Execute(&html, f)
	}
	if err != nil {
		d.Logger.ErrorContext(r.Context(), "page cannot be rendered", "page", p.Name, "error", err)
		http.Error(w, "This page cannot be rendered. boqd's log has the cause.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(p.Status, http.StatusOK))
	_, _ = html.WriteTo(w) // a viewer who has left needs no answer
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	http.ServeFileFS(w, r, web.Files, "static/"+path.Base(r.URL.Path))
}

// staticVersion changes with the static files, so that browsers may keep them for ever.
func staticVersion() string {
	hash := sha256.New()
	names, _ := fs.Glob(web.Files, "static/*") // embedded files cannot fail to be read
	for _, name := range names {
		content, _ := web.Files.ReadFile(name)
		hash.Write(content)
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
}
