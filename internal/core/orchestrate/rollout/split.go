package rollout

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/core/dispatch"
)

// MostWaves bounds what a rollout costs, since its whole progress is stored with each wave.
const MostWaves = 1000

// CheckSizes refuses sizes that Split could not use.
func CheckSizes(sizes []string) error {
	if len(sizes) == 0 {
		return errors.New("'waves' needs at least one size")
	}
	for _, size := range sizes {
		if _, err := dispatch.BatchSize(size, 1); err != nil {
			return fmt.Errorf("each of 'waves' must be a positive number or a percentage, not '%s'", size)
		}
	}
	return nil
}

// Split lays agents out in waves of these sizes, of which the last repeats. A wave ends early where its group does,
// and groups come in the order of their first agents.
func Split(ids, sizes []string, groupOf map[string]string) ([]Wave, error) {
	if err := CheckSizes(sizes); err != nil {
		return nil, err
	}
	var order []string
	groups := map[string][]Agent{}
	for _, id := range ids {
		group := groupOf[id]
		if groups[group] == nil {
			order = append(order, group)
		}
		groups[group] = append(groups[group], Agent{ID: id})
	}
	var waves []Wave
	for _, group := range order {
		for rest := groups[group]; len(rest) > 0; {
			if len(waves) == MostWaves {
				return nil, fmt.Errorf("%d agents would need more than %d waves; make the last of 'waves' larger, "+
					"and use 'batch' to go slowly within it", len(ids), MostWaves)
			}
			size, _ := dispatch.BatchSize(sizes[min(len(waves), len(sizes)-1)], len(ids)) // It has been checked.
			size = min(size, len(rest))
			waves, rest = append(waves, Wave{Agents: rest[:size], Group: group}), rest[size:]
		}
	}
	return waves, nil
}

// Budget reads max_failures: a number, or a percentage of total, which rounds down.
func Budget(text string, total int) (int, error) {
	number, isShare := strings.CutSuffix(strings.TrimSpace(text), "%")
	if count, err := strconv.Atoi(number); err == nil && count >= 0 && !isShare {
		return count, nil
	} else if share, err := strconv.ParseFloat(number, 64); err == nil && share >= 0 && share <= 100 && isShare {
		return int(share * float64(total) / 100), nil
	}
	return 0, fmt.Errorf("'max_failures' must be 0, a larger number or a percentage, not '%s'", text)
}
