// Package drift keeps, from the surveys that come with state runs, which states are not right and who changed what.
package drift

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// Results that waited on an agent's disk can arrive out of order, but together. Past this, an earlier time means that
// the agent's clock was put back.
const reorderedWithin = time.Minute

// Service records and answers.
type Service struct {
	Store  *store.Store
	Roster *roster.Roster
	// CommitOf names the commit that an environment had in a job's revision, or none.
	CommitOf func(revision map[string]map[string]string, env string) string
}

func isStateRun(result store.TaskResult) bool {
	return !store.IsBuiltInAgent(result.Agent) && (len(result.Surveys) > 0 || result.Outputter == "highstate")
}

// OnResults implements dispatch.ResultListener. A result that comes late counts, and one that comes again does not.
func (s *Service) OnResults(ctx context.Context, tx *store.Tx, results []store.TaskResult) error {
	if !slices.ContainsFunc(results, isStateRun) {
		return nil
	}
	results = slices.DeleteFunc(slices.Clone(results), func(r store.TaskResult) bool { return !isStateRun(r) })
	runs, found, err := tx.LockDrift(ctx, results)
	if err != nil {
		return err
	}
	fresh, records := map[int64]store.StateRun{}, map[string]store.DriftRecord{}
	for _, run := range runs {
		fresh[run.Task] = run
	}
	for _, record := range found {
		records[record.Agent] = record
	}
	for _, result := range results {
		if run := fresh[result.Task]; run.Agent == result.Agent {
			delete(fresh, result.Task)
			if records[run.Agent], err = s.record(tx, records[run.Agent], run, result.Surveys); err != nil {
				return err
			}
		}
	}
	return nil
}

// record stores what follows from one result, and returns the agent's new record.
func (s *Service) record(
	tx *store.Tx, record store.DriftRecord, run store.StateRun, surveys []wire.Survey,
) (store.DriftRecord, error) {
	before, err := readLedger(record)
	if err != nil {
		return record, err
	}
	after := before.clone()
	if len(surveys) == 0 {
		after.noteOfRun(kindUnknown, "The agent did not say what its run found. It is too old, or its log has why", run)
	}
	var changes []change
	for _, survey := range surveys {
		if survey.At.Before(record.SurveyedAt) && run.Now.Sub(record.HeardAt) < reorderedWithin {
			changes = append(changes, after.clone().take(survey, run)...)
			continue
		}
		changes = append(changes, after.take(survey, run)...)
		if survey.Whole {
			record.CheckedAt = &run.Now
		}
		if len(survey.Right)+len(survey.States) > 0 || survey.Whole {
			record.HeardAt, record.SurveyedAt = run.Now, survey.At
		}
	}
	record.Agent = run.Agent
	after.sumUp(&record)
	saved := record
	saved.Findings, saved.Marks = nil, nil
	if !maps.Equal(before.marks, after.marks) {
		record.Marks = after.packMarks()
		saved.Marks = record.Marks
	}
	if !maps.Equal(before.findings, after.findings) {
		encoded, err := json.Marshal(after.sortedFindings())
		if err != nil {
			return record, err
		}
		record.Findings = new(string(encoded))
		saved.Findings = record.Findings
	}
	tx.SaveDrift(saved)
	announce(tx, record, run, before, after, changes)
	return record, tx.InsertStateChanges(s.history(run, changes))
}

func (s *Service) history(run store.StateRun, changes []change) (rows []store.StateChange) {
	for _, c := range changes {
		rows = append(rows, store.StateChange{
			Agent: run.Agent, Kind: c.kind, Failed: c.Outcome == wire.StateFailed, ID: c.ID, Name: c.Name,
			Function: c.Function, SLS: c.SLS, Source: c.Source, JID: run.JID, JobFunction: run.Function, User: run.User,
			Event: run.Event, Commit: s.CommitOf(run.Revision, c.Env), Changes: c.Changes,
		})
	}
	return rows
}

// announce fires events that hold only counts, since more users may read them than may read an agent's states.
func announce(tx *store.Tx, record store.DriftRecord, run store.StateRun, before, after *ledger, changes []change) {
	emit := func(what string, states int) {
		if states > 0 {
			tx.Emit(store.NewEvent{
				Tag: "brine/drift/" + run.Agent + "/" + what, Origin: store.OriginSystem, Agent: run.Agent,
				Data: value.DictOf("id", run.Agent, "jid", run.JID, "states", states, "status", record.Status),
			})
		}
	}
	var appeared, cleared, corrected int
	for key, finding := range after.findings {
		if finding.Drifted && !before.findings[key].Drifted {
			appeared++
		}
	}
	for key, finding := range before.findings {
		if finding.Drifted && !after.findings[key].Drifted {
			cleared++
		}
	}
	for _, c := range changes {
		if _, listed := before.findings[c.Key]; c.kind == corrective && c.Outcome == wire.StateChanged &&
			!c.Routine && !listed {
			corrected++
		}
	}
	emit("cleared", cleared)
	emit("appeared", appeared)
	emit("corrected", corrected)
}
