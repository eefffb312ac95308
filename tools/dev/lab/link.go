package lab

import (
	"io"
	"net"
	"sync"
)

// A Link is a TCP proxy that can be cut, as a network can.
type Link struct {
	address, target string

	mu       sync.Mutex
	listener net.Listener // nil while it is cut
	open     []net.Conn
}

// NewLink returns a link from one address to another, which is cut until it is mended.
func NewLink(address, target string) *Link { return &Link{address: address, target: target} }

// Mend lets connections through.
func (l *Link) Mend() error {
	listener, err := net.Listen("tcp", l.address)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.listener, l.address = listener, listener.Addr().String()
	go func() {
		for {
			from, err := listener.Accept()
			if err != nil {
				return
			}
			l.carry(from)
		}
	}()
	return nil
}

func (l *Link) carry(from net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	to, err := net.Dial("tcp", l.target)
	if err != nil {
		_ = from.Close()
		return
	}
	l.open = append(l.open, from, to)
	for _, pair := range [][2]net.Conn{{from, to}, {to, from}} {
		go func() {
			_, _ = io.Copy(pair[0], pair[1]) // it ends with either side
			_ = pair[0].Close()
		}()
	}
}

// Cut ends every connection, and refuses new ones.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.listener != nil {
		_ = l.listener.Close()
	}
	l.listener = nil
	l.closeOpen()
}

// Drop ends every connection, and goes on taking new ones.
func (l *Link) Drop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closeOpen()
}

func (l *Link) closeOpen() {
	for _, c := range l.open {
		_ = c.Close() // some have ended already
	}
	l.open = nil
}
