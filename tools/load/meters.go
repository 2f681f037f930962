package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Linux counts a process's CPU time in hundredths of a second.
const tick = 10 * time.Millisecond

func readProc(path string, details ...any) string {
	text, _ := os.ReadFile("/proc/" + fmt.Sprintf(path, details...)) // A process that has ended counts for nothing.
	return string(text)
}

// family returns a process and all that descend from it.
func family(pid int) []int {
	found := []int{pid}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(text)) {
			number, _ := strconv.Atoi(child)
			found = append(found, family(number)...)
		}
	}
	return found
}

// cpuTime includes the children that have ended.
func cpuTime(pids ...int) (total time.Duration) {
	for _, pid := range pids {
		_, stat, _ := strings.Cut(readProc("%d/stat", pid), ") ")
		if fields := strings.Fields(stat); len(fields) > 14 {
			for _, field := range fields[11:15] {
				ticks, _ := strconv.Atoi(field)
				total += time.Duration(ticks) * tick
			}
		}
	}
	return total
}

// mebibytes sums one line, such as Pss, of one of the processes' files.
func mebibytes(file, line string, pids ...int) int {
	total := 0
	for _, pid := range pids {
		var size int
		_, rest, _ := strings.Cut(readProc("%d/%s", pid, file), "\n"+line+":")
		_, _ = fmt.Sscan(rest, &size)
		total += size
	}
	return total >> 10
}

func median(times int, work func() error) (time.Duration, error) {
	taken := make([]time.Duration, times)
	for i := range taken {
		began := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		taken[i] = time.Since(began)
	}
	slices.Sort(taken)
	return taken[times/2], nil
}

func fsyncTime(dir string) (time.Duration, error) {
	file, err := os.Create(filepath.Join(dir, "fsync"))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	block := make([]byte, 8<<10)
	return median(101, func() error {
		_, err := file.WriteAt(block, 0)
		return errors.Join(err, file.Sync())
	})
}

func processor() string {
	_, rest, _ := strings.Cut(readProc("cpuinfo"), "model name\t: ")
	name, _, _ := strings.Cut(rest, "\n")
	return name
}

func loadAverage() string {
	load, _, _ := strings.Cut(readProc("loadavg"), " ")
	return load
}
