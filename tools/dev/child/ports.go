package child

import (
	"fmt"
	"net"
)

// FreeAddrs returns n different loopback addresses that nothing listens on.
// Another program may still take one before the child does.
func FreeAddrs(n int) ([]string, error) {
	addrs := make([]string, n)
	for i := range addrs {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
		defer l.Close() // held until the end, so that no port is given twice
		addrs[i] = l.Addr().String()
	}
	return addrs, nil
}

// CheckFree fails if a child could not listen on addr.
func CheckFree(addr string) error {
	l, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	return l.Close()
}
