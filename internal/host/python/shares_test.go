package python

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

func TestSeveralSlowFunctionsLeaveRoomForAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := shares{free: 32, byName: map[string]*share{}}
		ctx, cancel := context.WithCancel(t.Context())
		end := make(chan struct{})
		running := func(name string, calls int) int {
			for range calls {
				go func() {
					if _, release, err := s.take(ctx, name); err == nil {
						<-end
						release()
					}
				}()
			}
			synctest.Wait()
			return s.byName[name].running
		}
		assert.Equal(t, 16, running("first", 100))
		assert.Equal(t, 8, running("second", 100))
		assert.Equal(t, 4, running("third", 100))
		assert.Equal(t, 1, running("quick", 1))

		cancel()
		close(end)
		synctest.Wait()
		assert.Equal(t, 32, s.free)
		assert.Empty(t, s.byName)
	})
}
