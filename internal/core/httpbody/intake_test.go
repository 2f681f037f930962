package httpbody

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func take(ctx context.Context, in *Intake, sender, text string) ([]byte, func(), error) {
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(text))
	request.ContentLength = -1
	return in.Read(httptest.NewRecorder(), request, sender, Bounds{Bytes: 2 * roomBytes, Time: Timeout})
}

func TestLargeBodiesWaitForRoomAndTheirSendersTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		in, large := NewIntake(dir), strings.Repeat("0123456789", roomBytes/15)
		var order []string
		finish := make(chan struct{})
		for _, sender := range []string{"flood", "flood", "flood", "flood", "other"} {
			go func() {
				body, done, err := take(t.Context(), in, sender, large)
				if assert.NoError(t, err) {
					defer done()
					assert.True(t, string(body) == large)
					order = append(order, sender)
					<-finish
				}
			}()
			synctest.Wait()
		}
		assert.Len(t, order, 1, "only one fits")
		small, _, err := take(t.Context(), in, "flood", "small")
		require.NoError(t, err)
		assert.Equal(t, "small", string(small))
		for range 5 {
			finish <- struct{}{}
			synctest.Wait()
		}
		assert.Equal(t, []string{"flood", "flood", "other", "flood", "flood"}, order)
		assert.Empty(t, in.senders)
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, left)
	})
}

func TestALargeBodyThatCannotBeTakenIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, large := NewIntake(t.TempDir()), strings.Repeat("x", roomBytes+1)
		_, _, err := take(t.Context(), in, "a", large+large)
		require.ErrorIs(t, err, ErrTooLarge)
		_, done, err := take(t.Context(), in, "a", large)
		require.NoError(t, err, "one that is larger than the room has it alone")
		_, _, err = take(t.Context(), in, "b", large)
		require.ErrorIs(t, err, ErrBusy, "it waited too long")
		done()
		_, _, err = take(t.Context(), NewIntake("/nonexistent"), "a", large)
		require.ErrorIs(t, err, ErrBusy)
		assert.Empty(t, in.senders)
	})
}
