package javafloat

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSpellingsIncludeThoseOfJava17(t *testing.T) {
	for bitSize, texts := range map[int][]string{
		64: {
			"1.9999999999999998E23", "2.0E23", "-1.9999999999999998E23", "4.9E-324", "1.0E-323",
			"4.9E-324", "3.7903273737810277E227", "8.634099999999999E20",
		},
		32: {"1.14794E-41", "5.0487098E-29", "3.6379788E-12", "2.8E-45"},
	} {
		for _, text := range texts {
			number, err := strconv.ParseFloat(text, bitSize)
			require.NoError(t, err)
			assert.Contains(t, Spellings(number, bitSize), text)
		}
	}
}

func TestUsualNumbersHaveOneSpelling(t *testing.T) {
	for _, text := range []string{"0.1", "-1.5", "19.99", "100.0", "1.0E-5", "1.2345E10"} {
		for _, bitSize := range []int{32, 64} {
			number, err := strconv.ParseFloat(text, bitSize)
			require.NoError(t, err)
			assert.Equal(t, []string{text}, Spellings(number, bitSize))
		}
	}
}
