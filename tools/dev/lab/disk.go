package lab

import (
	"context"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
)

// SlowDisk holds back every fdatasync of a process for a period, as a slow disk
// would. Each takes 1.2 s, since etcd warns only above one second. strace's log goes to dir.
func SlowDisk(ctx context.Context, pid int, period time.Duration, dir string) error {
	strace, err := child.Start(exec.Command("strace", "-f", "-p", strconv.Itoa(pid),
		"-e", "trace=fdatasync", "-e", "inject=fdatasync:delay_exit=1200000",
	), filepath.Join(dir, "strace.log"))
	if err != nil {
		return err
	}
	defer strace.Stop()
	if err := Sleep(ctx, period); err != nil {
		return err
	}
	return strace.Err()
}
