// Package stack spares a new goroutine the cost of growing its stack step by step.
package stack

// Reserve grows the calling goroutine's stack to 32 KiB. Go doubles a stack that is full by copying it and adjusting
// every frame, which is cheap only while there are few. Call it first thing in a goroutine that goes deep and is soon over.
//
//go:noinline
func Reserve() {
	var frame [24 << 10]byte
	keep(frame[:])
}

//go:noinline
func keep([]byte) {}
