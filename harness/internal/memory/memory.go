// Package memory finds how much memory this process may take. Go cannot recover from running out, so large work asks first.
package memory

import (
	"io/fs"
	"math"
	"os"
	"path"
	"regexp"
	"strconv"
	"sync"
)

// Room returns the bytes that the machine, ulimit and any control group, such as a Slurm job's or a container's,
// left the process when it first asked. It is +Inf on a system without Linux's /proc.
var Room = sync.OnceValue(func() float64 { return roomIn(os.DirFS("/")) })

func roomIn(root fs.FS) float64 {
	find := func(file, pattern string) string {
		text, _ := fs.ReadFile(root, file) // a file that is missing sets no limit
		if match := regexp.MustCompile("(?m)^" + pattern).FindSubmatch(text); match != nil {
			return string(match[1])
		}
		return ""
	}
	number := func(file, label string, otherwise float64) float64 {
		if value, err := strconv.ParseFloat(find(file, label+`[ \t]*(\d+)`), 64); err == nil {
			return value
		}
		return otherwise
	}
	none := math.Inf(1)
	room := 1024 * (number("proc/meminfo", "MemTotal:", none) + number("proc/meminfo", "SwapTotal:", 0))
	for limit, used := range map[string]string{"Max address space": "VmSize:", "Max data size": "VmData:"} {
		room = min(room, number("proc/self/limits", limit, none)-1024*number("proc/self/status", used, 0))
	}
	for _, groups := range []struct{ line, mount, file string }{
		{`0::(/.*)`, "sys/fs/cgroup", "memory.max"},
		{`\d+:memory:(/.*)`, "sys/fs/cgroup/memory", "memory.limit_in_bytes"},
	} {
		// Any group above the process's own may hold the limit.
		for group := path.Clean("/" + find("proc/self/cgroup", groups.line)); ; group = path.Dir(group) {
			if room = min(room, number(path.Join(groups.mount, group, groups.file), "", none)); group == "/" {
				break
			}
		}
	}
	return max(room, 0)
}
