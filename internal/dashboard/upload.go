package dashboard

import (
	"mime/multipart"
	"net/http"

	"boqd/internal/store"
)

// uploadInMemory is how much of an upload is held in memory before it goes to a temporary file.
const uploadInMemory = 8 << 20

type importPage struct {
	Queues  []store.QueueStatus
	Queue   string
	Note    string
	Problem *store.RequestError
}

func (importPage) MaxBytes() int { return maxUploadBytes }

func (d *Dashboard) importForm(w http.ResponseWriter, r *http.Request) error {
	return d.showImport(w, r, nil)
}

func (d *Dashboard) showImport(w http.ResponseWriter, r *http.Request, problem error) (err error) {
	p := importPage{Queue: r.PostForm.Get("queue"), Note: r.PostForm.Get("note"), Problem: problemIn(problem)}
	if p.Queues, err = d.Operator.Overview(r.Context()); err == nil {
		d.render(w, r, page{Name: "import", Section: "import", Status: statusOf(problem), Content: p})
	}
	return err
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
		return d.showImport(w, r, err)
	}
	defer file.Close()
	imported, err := d.Operator.Import(r.Context(), r.PostFormValue("queue"), file, actorOf(r))
	if problemIn(err) != nil {
		return d.showImport(w, r, err)
	}
	if err == nil {
		d.redirectToJob(w, r, imported.Job.ID)
	}
	return err
}
