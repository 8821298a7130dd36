package dashboard

import (
	"cmp"
	"mime/multipart"
	"net/http"

	"boqd/internal/service"
	"boqd/internal/store"
)

// uploadInMemory is how much of an upload is held in memory before it goes to a temporary file.
const uploadInMemory = 8 << 20

type importPage struct {
	scope
	Queues  []store.QueueRef
	Queue   string
	Note    string
	Problem *store.RequestError

	AllowDuplicates, AllowOtherQueues bool
}

func (importPage) MaxBytes() int { return maxUploadBytes }

// importForm can be filled in from its address, as an import's "Import anyway" does.
func (d *Dashboard) importForm(w http.ResponseWriter, r *http.Request) error {
	if err := readForm(w, r); err != nil {
		return err
	}
	d.showImport(w, r, nil)
	return nil
}

func (d *Dashboard) showImport(w http.ResponseWriter, r *http.Request, problem error) {
	p := importPage{
		scope: scopeOf(r), Queues: chooserOf(r).Choices,
		Queue: cmp.Or(r.PostForm.Get("queue"), scopeOf(r).Narrowed), Note: r.PostForm.Get("note"), Problem: problemIn(problem),
		AllowDuplicates: r.Form.Has("allow_duplicates"), AllowOtherQueues: r.Form.Has("allow_other_queues"),
	}
	d.render(w, r, page{Name: "import", Section: "import", Status: statusOf(problem), Content: p})
}

func (d *Dashboard) importFile(w http.ResponseWriter, r *http.Request) error {
	var file multipart.File
	err := readBody(w, r, maxUploadBytes, func() (err error) {
		if err = r.ParseMultipartForm(uploadInMemory); err == nil {
			file, _, err = r.FormFile("file")
		}
		return err
	})
	if r.MultipartForm != nil {
		// The server would remove the temporary files only of its own request, of which this is a copy.
		defer func() { _ = r.MultipartForm.RemoveAll() }()
	}
	if err != nil {
		d.showImport(w, r, err)
		return nil
	}
	defer file.Close()
	job, err := sessionOf(r).Import(r.Context(), service.Import{
		Queue: r.PostFormValue("queue"), File: file, Note: noteOf(r),
		AllowDuplicates: r.PostForm.Has("allow_duplicates"), AllowOtherQueues: r.PostForm.Has("allow_other_queues"),
	})
	if problemIn(err) != nil {
		d.showImport(w, r, err)
		return nil
	}
	if err == nil {
		d.redirectToJob(w, r, job.ID)
	}
	return err
}
