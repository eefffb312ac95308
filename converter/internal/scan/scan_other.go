//go:build !amd64

package scan

const vector = false

func candidate(*[2 * width][32]byte, *byte, int) int {
	panic("scan: no vector search on this processor")
}
