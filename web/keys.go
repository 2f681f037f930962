package web

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// keyStates are in the order in which they need a person.
var keyStates = []string{wire.KeyPending, wire.KeyDenied, wire.KeyRejected, wire.KeyAccepted}

// keyAction is a decision that can be made about a key in some state. Its Name is that of its wheel function.
type keyAction struct {
	Name, Label string
	// Question is asked first, where the decision shuts out an agent.
	Question string
}

func actionsOn(state string) []keyAction {
	accept, remove := keyAction{"accept", "Accept", ""}, keyAction{"delete", "Delete", "Delete this key?"}
	return map[string][]keyAction{
		wire.KeyPending:  {accept, {"reject", "Reject", ""}},
		wire.KeyDenied:   {{"accept", "Replace", "Accept this key in place of the one that the agent has now?"}, remove},
		wire.KeyRejected: {accept, remove},
		wire.KeyAccepted: {{"reject", "Reject", "Reject this key? The agent will get no more work."}, remove},
	}[state]
}

type keyRow struct {
	fleet.ListedKey
	Fingerprint string
	// Seal names the very key that was shown, so that a decision cannot fall on another.
	Seal    string
	Actions []keyAction
}

type keysPage struct {
	Keys  []keyRow
	Tally []statusCount
	More  string
	Join  joinSection
}

func (v *visit) keys() error {
	if err := v.who.May(acl.Call{Kind: wire.KindWheel, Function: "key.list_all"}); err != nil {
		return err
	}
	keys, err := v.Fleet.Keys(v.ctx)
	if err != nil {
		return err
	}
	var shown keysPage
	if shown.Join, err = v.joinSection(); err != nil {
		return err
	}
	keys = glob.Search(v.param("id"), keys, func(key fleet.ListedKey) string { return key.Agent })
	var listed []fleet.ListedKey
	for _, state := range keyStates {
		shown.Tally = addCount(shown.Tally, state, 0)
		for _, key := range keys {
			if key.State == state {
				shown.Tally = addCount(shown.Tally, state, 1)
				if cmp.Or(v.param("state"), state) == state {
					listed = append(listed, key)
				}
			}
		}
	}
	listed, shown.More = pageOf(v, listed, pageSize)
	for _, key := range listed {
		shown.Keys = append(shown.Keys, v.keyRow(key))
	}
	return v.show(page{Template: "keys", Title: "Keys", Section: "keys", Refresh: slowRefresh, Data: shown})
}

func (v *visit) keyRow(key fleet.ListedKey) keyRow {
	row := keyRow{ListedKey: key, Seal: seal(key)}
	if v.may(wire.KindWheel, "key.finger", value.DictOf("match", key.Agent)) {
		row.Fingerprint = wire.Fingerprint(key.PublicKey)
	}
	row.Actions = slices.DeleteFunc(actionsOn(key.State), func(action keyAction) bool {
		return !v.may(wire.KindWheel, "key."+action.Name, keyArguments(key, action.Name))
	})
	return row
}

// keyArguments picks exactly one key. A pending one goes by its plain id, as rules with arguments expect.
func keyArguments(key fleet.ListedKey, action string) *value.Dict {
	if key.State == wire.KeyPending {
		return value.DictOf("match", key.Agent)
	}
	group := map[string]string{
		wire.KeyAccepted: "minions", wire.KeyRejected: "minions_rejected", wire.KeyDenied: "minions_denied",
	}[key.State]
	kwargs := value.DictOf("match", value.DictOf(group, value.NewList(key.Agent)))
	if action != "delete" {
		kwargs.Set("include_"+key.State, true)
	}
	return kwargs
}

func (v *visit) decideKey() error {
	keys, err := v.Fleet.Keys(v.ctx)
	if err != nil {
		return err
	}
	id, action := v.r.PostFormValue("id"), v.r.PostFormValue("action")
	at := slices.IndexFunc(keys, func(key fleet.ListedKey) bool {
		return key.Agent == id && seal(key) == v.r.PostFormValue("seal")
	})
	if at < 0 {
		return refusal(http.StatusConflict,
			"This key has changed since the page showed it, so nothing was done. Look at it again.")
	}
	if !slices.ContainsFunc(actionsOn(keys[at].State), func(offered keyAction) bool { return offered.Name == action }) {
		return store.ErrNotFound
	}
	if _, err := v.perform(wire.KindWheel, "key."+action, keyArguments(keys[at], action)); err != nil {
		return err
	}
	return v.goTo(v.link("keys"), fmt.Sprintf("The key of %s is %sed.", id, strings.TrimSuffix(action, "e")))
}

// seal is a digest of what a page showed. A form brings it back, and is refused if that is no longer so.
func seal(shown ...any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%#v", shown)))
}
