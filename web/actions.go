package web

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/brine-sh/brine/internal/core/action"
	"github.com/brine-sh/brine/internal/core/auth"
	"github.com/brine-sh/brine/internal/core/trace"
)

const postsShown = 10

type actionsPage struct {
	Forms []*actionForm
	Posts []auth.Post
	// Once makes a form that is sent twice one event.
	Once string
}

// ownActions returns the actions that the user may post.
func (v *visit) ownActions() []action.Action {
	return slices.DeleteFunc(v.Hooks.Actions(), func(each action.Action) bool { return v.who.MayPost(each.Path) != nil })
}

func (v *visit) actions() error { return v.showActions(nil, http.StatusOK) }

// showActions shows a form that was refused by itself, and otherwise all of them.
func (v *visit) showActions(refused *actionForm, status int) (err error) {
	shown := actionsPage{Once: rand.Text(), Forms: []*actionForm{refused}}
	result := page{Template: "actions", Title: "Actions", Section: "actions", Status: status, Data: &shown}
	if refused != nil {
		// A post that the database did not confirm may have been stored.
		shown.Once = v.r.PostFormValue("once")
		return v.show(result)
	}
	shown.Forms = nil
	for _, each := range v.ownActions() {
		shown.Forms = append(shown.Forms, newActionForm(each))
	}
	if shown.Posts, err = v.reader.Posts(v.ctx, postsShown); err != nil {
		return err
	}
	if slices.ContainsFunc(shown.Posts, func(post auth.Post) bool { return post.Verdict == trace.Running }) {
		result.Refresh = usualRefresh
	}
	return v.show(result)
}

func (v *visit) postAction() error {
	all, path := v.Hooks.Actions(), v.r.PostFormValue("hook")
	if err := v.who.MayPost(path); err != nil {
		return err
	}
	at := slices.IndexFunc(all, func(each action.Action) bool { return each.Path == path })
	if at < 0 {
		return refusal(http.StatusNotFound, "The server's settings list no such action.")
	}
	form := newActionForm(all[at])
	body, err := form.read(v.r.PostForm)
	var id string
	if err == nil {
		key := fmt.Sprintf("%x", sha256.Sum256(append([]byte(v.r.PostFormValue("once")), body...)))
		id, err = v.Hooks.Post(v.w, v.r, path, body, key)
	}
	if refused, ok := errors.AsType[*action.Refused](err); ok {
		form.blame(refused)
		return v.showActions(form, refused.Status)
	} else if err != nil {
		return err
	}
	return v.goTo(v.link("events", id), "")
}
