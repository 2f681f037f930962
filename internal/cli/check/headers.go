package check

import "github.com/brine-sh/brine/internal/core/reactor"

// checkSecretHeaders finds the reactor files that check a hook's secret themselves.
func checkSecretHeaders(s *Subject, report reporter) {
	for _, file := range s.Files {
		if !file.IsReactor {
			continue
		}
		if header, line := reactor.FindHeader(s.texts[file.Path], reactor.SecretHeaders); header != "" {
			report(Place{file.Path, line}, "%s", reactor.HeaderAdvice(header, "PATH"))
		}
	}
}
