// Package faults tests that work survives what goes wrong around it: crashes, pauses, cut connections, full disks,
// wrong clocks and floods.
package faults
