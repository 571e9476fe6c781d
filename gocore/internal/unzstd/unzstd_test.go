package unzstd

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	reference "github.com/DataDog/zstd"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// samples are about size bytes each, and between them need every kind of block, literals, table and copy.
func samples(size int) map[string][]byte {
	random := rand.New(rand.NewPCG(1, uint64(size)))
	noise := func(data []byte, n, letters int) []byte {
		for range n {
			data = append(data, byte(random.IntN(letters)))
		}
		return data
	}
	echo := func(data []byte, farthest, n int) []byte {
		for distance := 1 + random.IntN(min(farthest, len(data))); n > 0; n-- {
			data = append(data, data[len(data)-distance])
		}
		return data
	}
	made := map[string][]byte{}
	for name, extend := range map[string]func(data []byte) []byte{
		"zeros":   func(d []byte) []byte { return append(d, 0) },
		"noise":   func(d []byte) []byte { return noise(d, 1, 256) },
		"letters": func(d []byte) []byte { return noise(d, 1, 60) },
		"keys":    func(d []byte) []byte { return binary.LittleEndian.AppendUint64(d, uint64(len(d)+random.IntN(8))) },
		"numbers": func(d []byte) []byte { return binary.LittleEndian.AppendUint32(d, random.Uint32N(50)) },
		"texts":   func(d []byte) []byte { return fmt.Appendf(d, "\x10\x00\x00\x00ORD-%09d-%x", len(d), random.IntN(256)) },
		"near":    func(d []byte) []byte { return echo(noise(d, 1+random.IntN(18), 256), 40, random.IntN(40)) },
		"far":     func(d []byte) []byte { return echo(noise(d, 1+random.IntN(3), 16), size, 4+random.IntN(12)) },
		"long": func(d []byte) []byte {
			return echo(noise(d, 1+random.IntN(1+size>>random.IntN(16))/4, 99), 1<<random.IntN(20), size>>random.IntN(16)/4)
		},
	} {
		made[name] = []byte{}
		for len(made[name]) < size {
			made[name] = extend(made[name])
		}
	}
	return made
}

// framesOf compresses with both libraries: with and without a size and a checksum, and in large and tiny blocks.
func framesOf(t testing.TB, plain []byte) (frames [][]byte) {
	for _, level := range []int{-3, 1, 6, 16} {
		if level < 16 || len(plain) < 100_000 {
			frame, err := reference.CompressLevel(nil, plain, level)
			require.NoError(t, err)
			frames = append(frames, frame)
		}
	}
	for _, window := range []int{zstd.MinWindowSize, 1 << 20} {
		var frame bytes.Buffer
		writer, err := zstd.NewWriter(&frame, zstd.WithWindowSize(window), zstd.WithEncoderConcurrency(1),
			zstd.WithZeroFrames(true), zstd.WithEncoderCRC(window > zstd.MinWindowSize))
		require.NoError(t, err)
		_, err = writer.Write(plain)
		require.NoError(t, err)
		require.NoError(t, writer.Close())
		frames = append(frames, frame.Bytes())
	}
	return frames
}

// fenced is memory between two pages that end the process if they are touched.
type fenced []byte

func newFenced(t testing.TB) fenced {
	const size = 1 << 20
	page := unix.Getpagesize()
	memory, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(memory)) })
	require.NoError(t, unix.Mprotect(memory[page:][:size], unix.PROT_READ|unix.PROT_WRITE))
	return memory[page:][:size]
}

// checker decodes between fences, and holds what is accepted to the reference library.
type checker struct {
	in, out fenced
	want    []byte
	library reference.Ctx
}

func newChecker(t testing.TB) *checker {
	if !hasAssembly {
		t.Skip("this processor leaves everything to the library")
	}
	return &checker{newFenced(t), newFenced(t), make([]byte, 1<<20), reference.NewCtx()}
}

// decode works once at the lower fences, and once at the upper ones.
func (c *checker) decode(t *testing.T, frame []byte, room int) (plain []byte, ok bool) {
	for _, isUpper := range []bool{false, true} {
		src, dst := c.in[:len(frame)], c.out[:room]
		if isUpper {
			src, dst = c.in[len(c.in)-len(frame):], c.out[len(c.out)-room:]
		}
		copy(src, frame)
		size, ok := Decode(dst, src)
		if !ok {
			return nil, false
		}
		plain = dst[:size]
	}
	size, err := c.library.DecompressInto(c.want, frame)
	require.NoError(t, err)
	require.True(t, bytes.Equal(c.want[:size], plain))
	return plain, true
}

func TestSoundFramesAreAccepted(t *testing.T) {
	c := newChecker(t)
	for _, size := range []int{0, 1, 70, 900, 20_000, 300_000} {
		for name, plain := range samples(size) {
			for i, frame := range framesOf(t, plain) {
				for _, room := range []int{len(plain), len(plain) + 100} {
					decoded, ok := c.decode(t, frame, room)
					require.True(t, ok && bytes.Equal(plain, decoded), "%d bytes of %s, frame %d", size, name, i)
				}
				for _, room := range []int{len(plain) - 1, len(plain) / 2} {
					if len(plain) > 0 {
						_, ok := c.decode(t, frame, room)
						require.False(t, ok, "%d bytes of %s, frame %d, in %d", size, name, i, room)
					}
				}
			}
		}
	}
}

// No compressor that we have makes so many sequences that their count takes three bytes.
func TestABlockOfVeryManySequences(t *testing.T) {
	const count = 0x7F00 + 5
	frame := slices.Concat(
		[]byte{0x28, 0xB5, 0x2F, 0xFD, 0, 7 << 3},
		[]byte{4<<3 | raw<<1, 0, 0, 'a', 'b', 'c', 'd'},
		// No literals; the count; three tables of the one symbol 0; no bits.
		[]byte{9<<3 | compressed<<1 | 1, 0, 0, 0, 255, 5, 0, 0b01_01_01_00, 0, 0, 0, 1},
	)
	plain, ok := newChecker(t).decode(t, frame, 1<<17)
	require.True(t, ok)
	require.Len(t, plain, 4+3*count)
}

func TestWhatFollowsAFrameIsLeftToTheLibrary(t *testing.T) {
	c := newChecker(t)
	for _, frame := range framesOf(t, samples(900)["keys"]) {
		for _, more := range [][]byte{frame, {0}} {
			_, ok := c.decode(t, slices.Concat(frame, more), 2000)
			require.False(t, ok)
		}
	}
}

func TestDamagedFramesStayWithinBounds(t *testing.T) {
	c, accepted := newChecker(t), 0
	for _, plain := range samples(3000) {
		random := rand.New(rand.NewPCG(2, 2))
		for _, frame := range framesOf(t, plain) {
			for range 400 {
				damaged := slices.Clone(frame)
				for range 1 + random.IntN(2) {
					damaged[random.IntN(len(damaged))] ^= byte(1 + random.IntN(255)>>random.IntN(8))
				}
				if _, ok := c.decode(t, damaged, len(plain)+random.IntN(2)*random.IntN(200_000)); ok {
					accepted++
				}
				_, ok := c.decode(t, frame[:random.IntN(len(frame))], len(plain))
				require.False(t, ok)
			}
		}
	}
	// Without a checksum, much damage only changes the bytes. Those are the frames that the reference gets to judge.
	require.Greater(t, accepted, 1000)
}

func FuzzDecode(f *testing.F) {
	c := newChecker(f)
	for _, plain := range samples(900) {
		for _, frame := range framesOf(f, plain) {
			f.Add(frame, uint32(len(plain)))
		}
	}
	f.Fuzz(func(t *testing.T, frame []byte, room uint32) {
		c.decode(t, frame[:min(len(frame), len(c.in))], int(room)%len(c.out))
	})
}
