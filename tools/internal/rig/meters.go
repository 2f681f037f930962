package rig

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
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

// Family returns a process and all that descend from it.
func Family(pid int) []int {
	found := []int{pid}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(text)) {
			number, _ := strconv.Atoi(child)
			found = append(found, Family(number)...)
		}
	}
	return found
}

// CPUTime sums what the processes have used. It includes the children that have ended.
func CPUTime(pids ...int) (total time.Duration) {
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

// Memory is the processes' proportional set size, in MiB: a page that several share is counted once.
func Memory(pids ...int) float64 { return mebibytes("smaps_rollup", "Pss", pids) }

// PeakMemory is the most that a process has had resident, in MiB.
func PeakMemory(pid int) float64 { return mebibytes("status", "VmHWM", []int{pid}) }

func mebibytes(file, line string, pids []int) (total float64) {
	for _, pid := range pids {
		var size float64
		_, rest, _ := strings.Cut(readProc("%d/%s", pid, file), "\n"+line+":")
		_, _ = fmt.Sscan(rest, &size)
		total += size
	}
	return total / 1024
}

// Milliseconds keeps the fraction.
func Milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// MedianTime does some work several times, and rests after each.
func MedianTime(times int, rest time.Duration, work func() error) (time.Duration, error) {
	taken := make([]time.Duration, times)
	for i := range taken {
		began := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		taken[i] = time.Since(began)
		time.Sleep(rest)
	}
	slices.Sort(taken)
	return (taken[(times-1)/2] + taken[times/2]) / 2, nil
}

// PrintMachine prints what every figure depends on: the processor, the disk of temporary files, and other load.
func PrintMachine() error {
	file, err := os.CreateTemp("", "brine-fsync-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	block := make([]byte, 8<<10)
	fsync, err := MedianTime(101, 0, func() error {
		_, err := file.WriteAt(block, 0)
		return errors.Join(err, file.Sync())
	})
	if err != nil {
		return err
	}
	_, rest, _ := strings.Cut(readProc("cpuinfo"), "model name\t: ")
	processor, _, _ := strings.Cut(rest, "\n")
	load, _, _ := strings.Cut(readProc("loadavg"), " ")
	fmt.Printf("%d cores (%s), fsync %.2f ms, load average %s before the run\n",
		runtime.NumCPU(), processor, Milliseconds(fsync), load)
	return nil
}
