// Package drift keeps, from the surveys that come with state runs, which states are not right and who changed what.
package drift

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// Service records and answers. It is a dispatch.ResultListener.
type Service struct {
	Store  *store.Store
	Roster *roster.Roster
	// Functions are those that agents have built in.
	Functions *module.Registry
	// CommitOf names the commit that an environment had in a job's revision, or none.
	CommitOf func(revision map[string]map[string]string, env string) string
}

// appliesStates takes a job's function, or its several.
func (s *Service) appliesStates(functions string) bool {
	return slices.ContainsFunc(strings.Split(functions, ","), func(name string) bool {
		function := s.Functions.Lookup(name)
		return function != nil && function.AppliesStates
	})
}

func showsStates(result wire.Result) bool {
	return len(result.Surveys) > 0 || result.Outputter == "highstate"
}

// OnResults counts a result that comes late, and not one that comes again.
func (s *Service) OnResults(ctx context.Context, tx *store.Tx, all []store.TaskResult) error {
	var results []store.TaskResult
	for _, result := range all {
		if !store.IsBuiltInAgent(result.Agent) && (showsStates(result.Result) || result.Interrupted) {
			results = append(results, result)
		}
	}
	if len(results) == 0 {
		return nil
	}
	runs, found, err := tx.LockDriftOfResults(ctx, results)
	if err != nil {
		return err
	}
	fresh, records := map[int64]store.StateRun{}, map[string]*store.DriftRecord{}
	for _, run := range runs {
		fresh[run.Task] = run
	}
	for _, record := range found {
		records[record.Agent] = &record
	}
	for _, result := range results {
		if run := fresh[result.Task]; run.Agent == result.Agent && records[run.Agent] != nil {
			delete(fresh, result.Task)
			run.NotBefore = run.NotBefore.Add(-result.Age)
			if err := s.record(tx, records[run.Agent], run, result.Result); err != nil {
				return err
			}
		}
	}
	return nil
}

// OnUnlisted counts a state run that has no job in the history.
func (s *Service) OnUnlisted(ctx context.Context, tx *store.Tx, agent string, own wire.OwnJob) error {
	records, err := tx.LockDrift(ctx, []string{agent}, true)
	if err != nil || len(records) == 0 {
		return err
	}
	run := store.StateRun{
		Agent: agent, JID: own.JID, Function: own.Function, User: agent, NotBefore: records[0].Now.Add(-own.Age),
	}
	if run.Revision, err = tx.RevisionOfJob(ctx, own.JID); err != nil {
		return err
	}
	return s.record(tx, &records[0], run, own.Result)
}

// OnNoResults puts in doubt the agents that began a state run and have not said what it did.
func (s *Service) OnNoResults(ctx context.Context, tx *store.Tx, ended []store.Task, jobs []store.Job) error {
	applies, begun := map[string]bool{}, map[string][]store.Task{}
	for _, job := range jobs {
		applies[job.JID] = job.Kind == wire.KindModule && s.appliesStates(job.Function)
	}
	for _, task := range ended {
		if applies[task.JID] && task.ClaimedAt != nil {
			begun[task.Agent] = append(begun[task.Agent], task)
		}
	}
	return editFindings(ctx, tx, slices.Collect(maps.Keys(begun)), func(agent string, l *ledger) {
		for _, task := range begun[agent] {
			l.await(task.JID, task.Status)
		}
	})
}

// editFindings changes the findings of those of the agents that are accepted. The ledger has no marks.
func editFindings(ctx context.Context, tx *store.Tx, agents []string, edit func(agent string, l *ledger)) error {
	if len(agents) == 0 {
		return nil
	}
	records, err := tx.LockDrift(ctx, agents, false)
	if err != nil {
		return err
	}
	for _, record := range records {
		before, err := readLedger(record)
		if err != nil {
			return err
		}
		after := before.clone()
		edit(record.Agent, after)
		if err := save(tx, &record, before, after); err != nil {
			return err
		}
	}
	return nil
}

// record stores what follows from one result, and brings the agent's record up to date.
func (s *Service) record(tx *store.Tx, record *store.DriftRecord, run store.StateRun, result wire.Result) error {
	if !showsStates(result) && !s.appliesStates(run.Function) {
		return nil
	}
	before, err := readLedger(*record)
	if err != nil {
		return err
	}
	after := before.clone()
	after.heardOf(run.JID)
	if len(result.Surveys) == 0 && result.Interrupted {
		after.doubt("The agent stopped during a state run", run.JID)
	} else if len(result.Surveys) == 0 {
		after.doubt("The agent did not say what its run found. It is too old, or its log has why", run.JID)
	}
	var changes []change
	for _, survey := range result.Surveys {
		// Results can arrive out of order. If the server knows this one to be later, the agent's clock was put back.
		if survey.At.Before(record.SurveyedAt) && !run.NotBefore.After(record.HeardAt) {
			changes = append(changes, after.takeEarlier(survey, run.JID)...)
			continue
		}
		changes = append(changes, after.take(survey, run.JID)...)
		if survey.Whole {
			record.CheckedAt = &run.NotBefore
		}
		if len(survey.Right)+len(survey.States) > 0 || survey.Whole {
			record.HeardAt, record.SurveyedAt = record.Now, survey.At
		}
	}
	if err := save(tx, record, before, after); err != nil {
		return err
	}
	announce(tx, *record, run, before, after, changes)
	return tx.InsertStateChanges(s.history(run, changes))
}

// save writes marks and findings only if they have changed.
func save(tx *store.Tx, record *store.DriftRecord, before, after *ledger) error {
	after.sumUp(record)
	saved := *record
	saved.Findings, saved.Marks = nil, nil
	if !maps.Equal(before.marks, after.marks) {
		record.Marks = after.packMarks()
		saved.Marks = record.Marks
	}
	if !maps.Equal(before.findings, after.findings) {
		encoded, err := json.Marshal(after.sortedFindings())
		if err != nil {
			return err
		}
		record.Findings = new(string(encoded))
		saved.Findings = record.Findings
	}
	tx.SaveDrift(saved)
	return nil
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
