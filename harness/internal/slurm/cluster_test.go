//go:build slurm && linux

package slurm_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// config keeps every daemon on loopback. Both limits on arrays are small, so that four shards need two arrays.
const config = `ClusterName=local
SlurmctldHost=$H(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$D/munge.sock,cred_expire=5
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MailProg=/bin/true
StateSaveLocation=$D/state
SlurmdSpoolDir=$D/spool
SlurmctldPidFile=$D/slurmctld.pid
SlurmdPidFile=$D/slurmd.pid
NodeName=$H NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=ALL Default=YES
MaxArraySize=4
SchedulerParameters=max_array_tasks=3
`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, program string, arguments ...string) string {
	t.Helper()
	output, err := exec.Command(program, arguments...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, arguments, err, output)
	}
	return strings.TrimSpace(string(output))
}

func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !happened(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// processIn waits for a file to hold a process ID.
func processIn(t *testing.T, path string) (id int) {
	t.Helper()
	await(t, path, func() bool {
		id, _ = strconv.Atoi(strings.TrimSpace(read(path)))
		return id > 0
	})
	return id
}

func awaitEmptyQueue(t *testing.T) {
	t.Helper()
	await(t, "an empty queue", func() bool { return run(t, "squeue", "--noheader") == "" })
}

// startCluster starts a Slurm of the test's own, and stops it afterwards.
func startCluster(t *testing.T) {
	host := run(t, "hostname", "-s")
	if addresses, _ := net.LookupHost(host); !slices.Contains(addresses, "127.0.0.1") {
		t.Fatalf("%s must resolve to 127.0.0.1 for Slurm to stay on loopback, and resolves to %v", host, addresses)
	}
	// Were another Slurm to hold these ports, the test's commands would reach that one.
	for _, address := range []string{"127.0.0.1:6817", "127.0.0.1:6818"} {
		listener, err := net.Listen("tcp", address)
		check(t, err)
		listener.Close()
	}
	dir := t.TempDir()
	for _, folder := range []string{filepath.Dir(dir), dir, dir + "/state", dir + "/spool"} {
		check(t, os.MkdirAll(folder, 0o755))
		check(t, os.Chmod(folder, 0o755)) // munged wants a socket that all can reach
	}
	t.Setenv("SLURM_CONF", dir+"/slurm.conf")
	check(t, os.WriteFile(dir+"/slurm.conf", []byte(strings.NewReplacer("$H", host, "$D", dir).Replace(config)), 0o644))
	daemon := func(name string, arguments ...string) {
		run(t, name, arguments...)
		id := processIn(t, dir+"/"+name+".pid")
		t.Cleanup(func() {
			_ = syscall.Kill(id, syscall.SIGTERM)
			await(t, "the end of "+name, func() bool {
				stat := read(fmt.Sprintf("/proc/%d/stat", id))
				return stat == "" || strings.Contains(stat, ") Z ")
			})
			if t.Failed() {
				t.Logf("%s:\n%s", name, read(dir+"/"+name+".log"))
			}
		})
	}
	run(t, "mungekey", "-c", "-k", dir+"/munge.key")
	daemon("munged", "--key-file="+dir+"/munge.key", "--socket="+dir+"/munge.sock", "--pid-file="+dir+"/munged.pid",
		"--log-file="+dir+"/munged.log", "--seed-file="+dir+"/munge.seed")
	daemon("slurmctld", "-L", dir+"/slurmctld.log")
	daemon("slurmd", "-L", dir+"/slurmd.log")
	t.Cleanup(func() {
		run(t, "scancel", "--partition=main")
		awaitEmptyQueue(t)
	})
	await(t, "an idle node", func() bool { return run(t, "sinfo", "--noheader", "--format=%t") == "idle" })
}

func TestSlurmGivesTheBytesOfALocalRun(t *testing.T) {
	work := t.TempDir()
	startCluster(t)
	t.Chdir(work)
	const out = "it's 50%j"
	study := []string{"--agent", "held", "--label", "<b>50%_$x", "--seeds", "0-7", "--episodes", "300"}
	submit := slices.Concat([]string{"submit", "--out", out, "--shards", "4", "--partition", "main", "--time", "5", "--account", "lab"}, study)
	run(t, "ctlbench", slices.Concat([]string{"run", "--out", "local", "--no-report"}, study)...)

	t.Setenv("HOLD", work+"/hold")
	check(t, os.Mkdir("hold", 0o777))
	ids, err := exec.Command("ctlbench", submit...).Output()
	check(t, err)
	array := strings.Fields(string(ids))[0]
	if got := run(t, "squeue", "--noheader", "--array", "--format=%P %l %a"); got+"\n" != strings.Repeat("main 5:00 lab\n", 5) {
		t.Errorf("want 4 tasks and a report job with the options, got\n%s", got)
	}
	early := exec.Command("ctlbench", submit...)
	early.Env = append(os.Environ(), "SQUEUE_STATES=failed", "SQUEUE_PARTITION=other", "SLURM_CPUS_PER_TASK=")
	if again, _ := early.CombinedOutput(); !strings.Contains(string(again), "scancel "+array) {
		t.Errorf("a second submission gave %s", again)
	}
	processIn(t, "hold/1")
	check(t, syscall.Kill(processIn(t, "hold/2"), syscall.SIGKILL))
	run(t, "scontrol", "requeue", array+"_1")
	log := filepath.Join(out, "slurm", "shard-"+array+"_1.log")
	await(t, "the requeued task's interruption in "+log, func() bool { return strings.Contains(read(log), "interrupted") })
	if saved, _ := filepath.Glob(out + "/*/*/seed-0.checkpoint"); len(saved) != 1 {
		t.Error("the requeued task left no checkpoint")
	}
	check(t, os.Rename("hold", "released"))
	awaitEmptyQueue(t)
	if runs := read(out + "/runs.csv"); read(out+"/report.html") == "" || strings.Count(runs, ",complete,") != 6 {
		t.Errorf("want a report of all but the killed task's two runs, got\n%s", runs)
	}

	if second := run(t, "ctlbench", submit...); !strings.Contains(second, "submitted 1 of 4 shards") {
		t.Errorf("the second submission gave %s", second)
	}
	awaitEmptyQueue(t)
	for _, name := range []string{"episodes.csv", "runs.csv"} {
		if want := read("local/" + name); want == "" || read(out+"/"+name) != want {
			t.Errorf("%s differs from that of a local run", name)
		}
	}
}

func TestSlurmThrottlesShardsOverSeveralArrays(t *testing.T) {
	work := t.TempDir()
	startCluster(t)
	t.Chdir(work)
	t.Setenv("HOLD", work)
	run(t, "ctlbench", "submit", "--agent", "held", "--seeds", "0-3", "--episodes", "2", "--throttle", "1", "--out", "out")
	most := 0
	await(t, "an empty queue", func() bool {
		most = max(most, len(strings.Fields(run(t, "squeue", "--noheader", "--states=running", "--format=%i"))))
		return run(t, "squeue", "--noheader") == ""
	})
	if runs := read("out/runs.csv"); most != 1 || strings.Count(runs, ",complete,") != 4 || read("out/report.html") == "" {
		t.Errorf("%d tasks ran at once, and left\n%s", most, runs)
	}
}
