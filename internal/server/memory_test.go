package server

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHeadroomShrinksAsTheHeapGrows(t *testing.T) {
	for live, percent := range map[uint64]int{0: 200, 8 << 20: 200, 64 << 20: 100, 1 << 30: 30} {
		assert.Equal(t, percent, headroomFor(live), live)
	}
}
