package store

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/jackc/pgx/v5"
)

// Data that work is done from is stored as it is, secrets included, and is masked where it is shown. The server that
// shows it may never have seen the secret: it may be another one, or have restarted since, or the password may have
// been changed. So a transaction that stores a known secret also stores its fingerprint.

// masking is what a server knows of secrets, and of the table fingerprints.
type masking struct {
	secrets *secret.Set
	// settings may name more secret keys of a pillar.
	settings *value.Dict
	loads    Batcher[struct{}, struct{}]
	// Only loads uses these: the day of the last full read, and the oldest transaction that may not have been read.
	loadedOn int64
	unread   int64

	mutex sync.Mutex
	// stored holds the fingerprints that this server has stored on the day storedOn.
	stored   map[string]bool
	storedOn int64
}

func dayNumber() int64 { return time.Now().Unix() / (24 * 60 * 60) }

// KnownSecrets returns the server's secrets, without asking for what other servers have stored of late.
func (s *Store) KnownSecrets() *secret.Set { return s.masking.secrets }

// Secrets returns a set that masks all that has been read from the history so far.
func (s *Store) Secrets(ctx context.Context) (*secret.Set, error) {
	if s.masking.secrets == nil {
		return nil, nil
	}
	_, err := s.masking.loads.Do(ctx, struct{}{})
	return s.masking.secrets, err
}

// loadFingerprints reads them all once a day, since a crowded set forgets what it has not been given of late.
func (s *Store) loadFingerprints(ctx context.Context, callers []struct{}) ([]struct{}, error) {
	m, today := &s.masking, dayNumber()
	if m.loadedOn != today {
		m.unread = 0
	}
	// The snapshot's xmin is the oldest transaction that this read cannot see.
	unread, err := many(ctx, s.db, func(row pgx.CollectableRow) (oldest int64, err error) {
		var prints []byte
		err = row.Scan(&oldest, &prints)
		m.secrets.Learn(prints)
		return oldest, err
	}, `SELECT pg_snapshot_xmin(pg_current_snapshot())::text::bigint, NULL::bytea
		UNION ALL SELECT 0, prints FROM fingerprints WHERE xact >= $1`, m.unread)
	if err == nil {
		m.loadedOn, m.unread = today, slices.Max(unread)
	}
	return callers, err
}

// KeepMasked has the known secrets among values masked for as long as the history may hold them.
func (t *Tx) KeepMasked(values ...any) {
	t.fingerprints = append(t.fingerprints, t.store.masking.secrets.Fingerprints(values...)...)
}

// mostFingerprints bounds those that one message of an agent may bring.
const mostFingerprints = 10_000

// KeepFingerprints is KeepMasked for the secrets that an agent has found in what it sends.
func (t *Tx) KeepFingerprints(prints secret.Fingerprints) {
	prints = prints.First(mostFingerprints)
	t.store.masking.secrets.Learn(prints)
	t.fingerprints = append(t.fingerprints, prints...)
}

func (t *Tx) keepArgumentsMasked(jobs []NewJob) {
	m := &t.store.masking
	for _, job := range jobs {
		m.secrets.Add(secret.InArguments(value.Listify(job.Args), job.Kwargs, m.settings)...)
		t.KeepMasked(job.Args, job.Kwargs, job.Target, job.Metadata)
	}
}

func (t *Tx) keepResultsMasked(results []TaskResult) {
	for _, result := range results {
		t.KeepFingerprints(result.Secrets)
		// A state run is large, and its agent has masked it.
		if result.Outputter != "highstate" {
			t.KeepMasked(result.Return.V)
		}
	}
}

// storeFingerprints adds a row for those that this server has not yet stored today. Repeats among servers and days
// are harmless, and a unique key would make transactions wait for each other.
func (t *Tx) storeFingerprints() {
	for _, event := range t.events {
		// A job's own events only repeat its arguments and results.
		if event.Origin != OriginJob {
			t.KeepMasked(event.Data)
		}
	}
	if len(t.fingerprints) == 0 {
		return
	}
	m := &t.store.masking
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if today := dayNumber(); m.storedOn != today {
		m.stored, m.storedOn = map[string]bool{}, today
	}
	var prints []byte
	fresh := map[string]bool{}
	for one := range t.fingerprints.All() {
		if !m.stored[string(one)] && !fresh[string(one)] {
			prints, fresh[string(one)] = append(prints, one...), true
		}
	}
	if len(prints) == 0 {
		return
	}
	t.queue(`INSERT INTO fingerprints (prints) VALUES ($1)`, prints)
	t.AfterCommit(func() {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		maps.Copy(m.stored, fresh)
	})
}

// PruneFingerprints removes those that are older than all the history. One row serves a day's data, and an event can
// be stored some time after it happened, hence the margin.
func (q Queries) PruneFingerprints(ctx context.Context) error {
	_, err := exec(ctx, q.db, `
		DELETE FROM fingerprints WHERE stored_at + interval '2 days' < least(now(),
			(SELECT created_at FROM jobs ORDER BY jid LIMIT 1), (SELECT happened_at FROM events ORDER BY seq LIMIT 1))`)
	return err
}
