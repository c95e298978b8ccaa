package cli

// The built-in tasks and agents register themselves.
import (
	_ "github.com/ctlbench/ctlbench/agents/counterfactual" // counterfactual
	_ "github.com/ctlbench/ctlbench/agents/e2c"            // e2c and its presets
	_ "github.com/ctlbench/ctlbench/agents/exec"           // exec:COMMAND, sb3:ALGORITHM
	_ "github.com/ctlbench/ctlbench/agents/explore"        // explore, its rivals and its model
	_ "github.com/ctlbench/ctlbench/agents/generative"     // generative and its presets
	_ "github.com/ctlbench/ctlbench/baselines/ace"         // ace
	_ "github.com/ctlbench/ctlbench/baselines/dqn"         // dqn, dqn:tuned
	_ "github.com/ctlbench/ctlbench/baselines/lqr"         // lqr
	_ "github.com/ctlbench/ctlbench/baselines/oracle"      // oracle
	_ "github.com/ctlbench/ctlbench/baselines/pets"        // pets, pets:tuned
	_ "github.com/ctlbench/ctlbench/baselines/pid"         // pid
	_ "github.com/ctlbench/ctlbench/baselines/ppo"         // ppo, ppo:tuned
	_ "github.com/ctlbench/ctlbench/baselines/random"      // random, random:search
	_ "github.com/ctlbench/ctlbench/baselines/sac"         // sac, sac:tuned
	_ "github.com/ctlbench/ctlbench/gym/acrobot"           // Acrobot-v1
	_ "github.com/ctlbench/ctlbench/gym/cartpole"          // CartPole-v0, CartPole-v1
	_ "github.com/ctlbench/ctlbench/gym/exec"              // exec:COMMAND, gymnasium:ID
	_ "github.com/ctlbench/ctlbench/gym/line"              // Line-v0
	_ "github.com/ctlbench/ctlbench/gym/maze"              // Obstacles-v0, Corridor-v0, NoisyCorridor-v0, Maze-v0, map:FILE
	_ "github.com/ctlbench/ctlbench/gym/mountaincar"       // MountainCar-v0, MountainCarContinuous-v0
	_ "github.com/ctlbench/ctlbench/gym/pendulum"          // Pendulum-v1
	_ "github.com/ctlbench/ctlbench/gym/pixelcartpole"     // PixelCartPole-v0
	_ "github.com/ctlbench/ctlbench/gym/pixelpendulum"     // PixelPendulum-v0
	_ "github.com/ctlbench/ctlbench/gym/planar"            // Planar-v0
	_ "github.com/ctlbench/ctlbench/gym/swingup"           // CartPoleSwingUp-v0
	_ "github.com/ctlbench/ctlbench/gym/threelink"         // ThreeLink-v0
	_ "github.com/ctlbench/ctlbench/gym/wrap"              // pixels:ID; disturbance and obs_noise, for every task
)
