package states

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
	"github.com/brine-sh/brine/internal/wire"
)

const longestSurveyError = 500

// survey tells the server what the run learnt of the host. answer and err are the run's own.
func (s *session) survey(answer any, err error) {
	if !s.CollectsSurveys() {
		return
	}
	survey := wire.Survey{At: time.Now(), Dry: value.Truth(s.Opts().Get("test"))}
	// A run that fails early has not set its opts.
	survey.Dry = survey.Dry || s.report == nil && s.options.Test != nil && *s.options.Test
	chosen := func(env string) bool { return s.Opts().GetString(env) != s.Host.Opts.GetString(env) }
	survey.Trial = (survey.Dry || !s.whole) && (s.override.Len() > 0 || chosen("pillarenv"))
	survey.InChosenEnv = s.whole && survey.Dry && chosen("saltenv")
	survey.Whole = s.whole && !survey.Trial && !survey.InChosenEnv && !s.options.Mock
	if s.report != nil && !s.options.Mock {
		key, err := surveyKey(s.Host.DataDir)
		if err != nil {
			// With no survey, the server no longer takes the host to be right.
			s.Host.Log.Warn("this run cannot be checked for drift", "error", err)
			return
		}
		s.report.Survey(&survey, key, s.Host.Secrets)
	} else if survey.Whole {
		why := s.Host.Secrets.Text(whyNoStates(answer, err))
		survey.Error = value.Shorten("No state was run: "+why, longestSurveyError)
	}
	s.AddSurvey(survey)
}

func whyNoStates(answer any, err error) string {
	if err != nil {
		return err.Error()
	}
	if result, isDict := answer.(*value.Dict); isDict {
		return result.GetString("comment") + result.GetDict(noStatesTag).GetString("comment")
	}
	lines, _ := answer.([]string)
	return strings.Join(lines, "\n")
}

// surveyKey stays on the agent, so that nobody with the database can try guesses at a secret against its hash.
func surveyKey(dataDir string) ([]byte, error) {
	path := filepath.Join(dataDir, "drift.key")
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(key) == 0 {
		key = []byte(rand.Text())
		err = atomicfile.Write(path, key, 0o600)
	}
	return key, err
}
