package orchestrate_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
	"github.com/stretchr/testify/require"
)

// BenchmarkLanes runs two steps in each of many lanes, on a real database. It plays the agents, one result at a time,
// so that every step costs a transaction of its own.
func BenchmarkLanes(b *testing.B) {
	for _, lanes := range []int{50, 250, 1000} {
		b.Run(fmt.Sprint(2*lanes, " steps"), func(b *testing.B) {
			var ids []string
			var steps []*value.Dict
			for lane := range lanes {
				id := fmt.Sprint("web", lane)
				ids, steps = append(ids, id), append(steps, ping("patch-"+id, id), ping("reboot-"+id, id))
			}
			r := newRig(b, nil, ids...)
			for b.Loop() {
				jid := r.start(value.DictOf("lanes", true), steps...)
				for _, id := range slices.Concat(ids, ids) {
					r.answer(id)
				}
				require.Equal(b, store.JobSucceeded, r.await(jid).Job.Status)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*2*lanes), "µs/step")
		})
	}
}
