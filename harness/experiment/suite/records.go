package suite

import (
	"github.com/ctlbench/ctlbench/harness/internal/table"
)

// zooProtocol is how RL Zoo measures a return. It calls its table a check of the best that a method can do, and no benchmark.
const zooProtocol, zooSource = "one run; the frozen policy plays 150,000 steps", "benchmark.md of DLR-RM/rl-baselines3-zoo"

// records are what others have published on the suite's tasks, each under a protocol of its own.
var records = []struct{ task, method, result, protocol, source string }{
	{"CartPole-v1", "DQN", "return 500 after 50,000 steps", zooProtocol, zooSource},
	{"CartPole-v1", "PPO", "return 500 after 100,000 steps", zooProtocol, zooSource},
	{"Pendulum-v1", "Gaussian-process planners", "return above -200 after 31 to 46 steps", "given the reward function and preset kernels", "notebooks of fusion-ml/trajectory-information-rl"},
	{"Pendulum-v1", "PETS", "return above -200 after about 5,600 steps", "a threshold 50 above the suite's", "notebooks of fusion-ml/trajectory-information-rl"},
	{"Pendulum-v1", "SAC", "return above -200 after about 7,000 steps", "a threshold 50 above the suite's", "notebooks of fusion-ml/trajectory-information-rl"},
	{"Pendulum-v1", "SAC", "return -157 after 20,000 steps", zooProtocol, zooSource},
	{"Pendulum-v1", "PPO", "return -172 after 100,000 steps", zooProtocol, zooSource},
	{"MountainCar-v0", "SARSA(λ) with tile coding", "75 episodes before solve", "one run; the next 100 episodes have a mean return of at least -110", "ZhiqingXiao/OpenAIGymSolution"},
	{"MountainCar-v0", "DQN", "return -100.8 after 120,000 steps", zooProtocol, zooSource},
	{"MountainCar-v0", "PPO", "return -110.4 after 1,000,000 steps", zooProtocol, zooSource},
	{"MountainCarContinuous-v0", "SAC", "return 94.7 after 50,000 steps", zooProtocol, zooSource},
	{"MountainCarContinuous-v0", "PPO", "return 88.3 after 20,000 steps", zooProtocol, zooSource},
	{"Acrobot-v1", "DQN", "return -76.6 after 100,000 steps", zooProtocol, zooSource},
	{"Acrobot-v1", "PPO", "return -73.5 after 1,000,000 steps", zooProtocol, zooSource},
	{"CartPoleSwingUp-v0", "Gaussian-process MPC", "90% of 10 runs succeed by episode 3, or 9 s",
		"given the cost; the first episode is random; a success is 10 steps, of a length not stated, within 8 cm", "Kamthe and Deisenroth, AISTATS 2018"},
	{"CartPoleSwingUp-v0", "PILCO", "needs 15 s", "as in the row above", "Kamthe and Deisenroth, AISTATS 2018"},
}

// recordsTable has no rows unless a task has records.
func (r *ranking) recordsTable() table.Table {
	t := table.Table{Name: "records", Title: "Records that others have published",
		Columns: []table.Column{{Key: "arm", Title: "method"}, {Key: "env", Title: "task"}, {Key: "n", Kind: table.Numbers}, {Key: "failed", Kind: table.Numbers},
			{Key: "result", Title: "result"}, {Key: "protocol", Title: "protocol"}, {Key: "source", Title: "source"}},
		Notes: []string{"Their protocols are not the suite's, so they are not ranked."}}
	for _, task := range r.tasks {
		for _, record := range records {
			if record.task == task.name {
				t.Add(table.Texts(record.method, record.task, "", "", record.result, record.protocol, record.source)...)
			}
		}
	}
	return t
}
