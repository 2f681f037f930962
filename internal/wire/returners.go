package wire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

// Returners says which returners get a job's results, on the hosts that run it.
type Returners struct {
	Ret       decl.CommaList `json:"ret,omitempty" arg:"ret" help:"Returners that get each agent's result."`
	RetConfig string         `json:"ret_config,omitempty" arg:"ret_config" help:"The prefix of their other settings."`
	RetKwargs *value.Dict    `json:"ret_kwargs,omitempty" arg:"ret_kwargs" help:"Settings for them, for this job alone."`
}

const mostReturners, longestReturnerName = 16, 64

// With adds the returners that a setting names.
func (r Returners) With(setting any) Returners {
	if value.Truth(setting) {
		r.Ret = slices.Concat(r.Ret, decl.SplitCommas(value.Strings(setting)...))
	}
	return r
}

// Check tells why a job cannot have these returners.
func (r Returners) Check() error {
	if len(r.Ret) > mostReturners {
		return fmt.Errorf("a job may have at most %d returners", mostReturners)
	}
	for _, name := range r.Ret {
		if err := CheckReturner(name); err != nil {
			return err
		}
	}
	return nil
}

// CheckReturner tells why a text cannot name a returner. One that passes is safe in a file's name.
func CheckReturner(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if name == "" || len(name) > longestReturnerName || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("%.80q is not the name of a returner, such as mysql", name)
	}
	return nil
}
