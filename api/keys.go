package api

import (
	"archive/tar"
	"bytes"
	"errors"
	"mime"
	"net/http"
	"time"

	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

func (a *API) listKeys(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	keys, err := a.callWheel(r, who, "key.list_all", nil)
	if err != nil {
		return err
	}
	return a.returning(w, r, keys)
}

func (a *API) showKey(w http.ResponseWriter, r *http.Request, who *auth.Identity) error {
	fingerprints, err := a.callWheel(r, who, "key.finger", value.DictOf("match", pathValue(r, "id")))
	if err != nil {
		return err
	}
	return a.returning(w, r, fingerprints)
}

// callWheel turns a function that fails into an error, since the replies of /keys have no place to say so.
func (a *API) callWheel(r *http.Request, who *auth.Identity, function string, kwargs *value.Dict) (*value.Dict, error) {
	c, err := a.readCall(r, value.DictOf("client", clientWheel, "fun", function, "kwarg", value.From(kwargs)))
	if err != nil {
		return nil, err
	}
	job, err := a.auth.Start(r.Context(), who, c.request)
	if err != nil {
		return nil, err
	}
	task, err := a.serverResult(r.Context(), who, c, job.Job)
	result, ok := task.Return.(*value.Dict)
	if err == nil && (!ok || !task.Succeeded()) {
		err = failure(http.StatusBadRequest, "%s failed: %s", function, value.Str(task.Return))
	}
	return result, err
}

// generateKey makes and accepts a key, and answers with it as a tar file.
func (a *API) generateKey(w http.ResponseWriter, r *http.Request) error {
	chunk, err := a.readChunk(w, r)
	if err != nil {
		return err
	}
	who, err := a.auth.CallerOfChunk(r, chunk)
	if err != nil {
		return err
	}
	id := chunk.GetString("mid")
	if err := wire.CheckID(id); err != nil {
		return badField("mid", "'mid': %v", err)
	}
	kwargs := value.DictOf("id_", id)
	if chunk.Has("force") {
		kwargs.Set("force", chunk.Get("force"))
	}
	key, err := a.callWheel(r, who, "key.gen_accept", kwargs)
	if err != nil {
		return err
	}
	var archive bytes.Buffer
	files := tar.NewWriter(&archive)
	err = errors.Join(addFile(files, "minion.pub", key.GetString("pub")),
		addFile(files, "minion.pem", key.GetString("priv")), files.Close())
	if err != nil {
		return err
	}
	w.Header().Set("Content-Disposition",
		mime.FormatMediaType("attachment", map[string]string{"filename": "saltkeys-" + id + ".tar"}))
	_ = a.begin(w, http.StatusOK, "application/x-tar").send(archive.Bytes()) // There is nobody left to tell.
	return nil
}

func addFile(archive *tar.Writer, name, content string) error {
	if err := archive.WriteHeader(
		&tar.Header{Name: name, Mode: 0o600, Size: int64(len(content)), ModTime: time.Now()}); err != nil {
		return err
	}
	_, err := archive.Write([]byte(content))
	return err
}
