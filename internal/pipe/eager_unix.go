//go:build unix

package pipe

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// eagerReader waits for a quick reply on the caller's own thread. Waiting in the runtime's poller
// wakes a second thread for each reply, which costs more than a child's whole step.
func eagerReader(file *os.File) io.Reader {
	r := &eager{File: file}
	raw, err := file.SyscallConn()
	if err != nil {
		return file
	}
	r.control, r.wait = raw.Control, func(fd uintptr) {
		const milliseconds = 2
		r.polled[0] = unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
		_, _ = unix.Poll(r.polled[:], milliseconds)
	}
	return r
}

type eager struct {
	*os.File
	control func(func(fd uintptr)) error
	wait    func(fd uintptr)
	polled  [1]unix.PollFd
}

func (r *eager) Read(to []byte) (int, error) {
	if err := r.control(r.wait); err != nil {
		return 0, err
	}
	return r.File.Read(to)
}
