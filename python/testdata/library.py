"""Tests of make, load and Controller, which library_test.go runs class by class."""

import copy
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

import ctlbench
import numpy


def run(*arguments):
    subprocess.run([os.environ["CTLBENCH"], *map(str, arguments)], check=True, capture_output=True)


def scratch(test):
    folder = Path(tempfile.mkdtemp())
    test.addClassCleanup(shutil.rmtree, folder)
    return folder


class Tasks(unittest.TestCase):
    def test_every_task_is_registered_and_passes_check_env(self):
        import gymnasium
        from gymnasium.utils.env_checker import check_env

        names = [name for name in gymnasium.registry if name.startswith("ctlbench/")]
        self.assertEqual(names, ["ctlbench/" + task for task in sys.argv[2:]])
        for name in names:
            with self.subTest(name), warnings.catch_warnings():
                warnings.simplefilter("error")
                warnings.filterwarnings("ignore", ".*(infinity|symmetric and normalized|out of date)")
                check_env(gymnasium.make(name))

    def test_import_order_does_not_matter(self):
        for imports in ("import gymnasium, ctlbench", "import ctlbench, sys; assert not {'gymnasium', 'numpy'} & set(sys.modules); import gymnasium"):
            subprocess.run([sys.executable, "-c", imports + "; gymnasium.make('ctlbench/Line-v0')"], check=True)

    def test_cartpole_is_gymnasiums_alone_and_in_a_vector(self):
        import gymnasium

        pairs = [
            (ctlbench.make("CartPole-v1"), gymnasium.make("CartPole-v1")),
            (ctlbench.make_vec("CartPole-v1", 5, step_limit=25), gymnasium.make_vec("CartPole-v1", 5, "sync", max_episode_steps=25)),
        ]
        for ours, theirs in pairs:
            numpy.testing.assert_array_equal(ours.reset(seed=7)[0], theirs.reset(seed=7)[0])
            theirs.action_space.seed(0)
            for _ in range(300):
                action = theirs.action_space.sample()
                got, (obs, reward, terminated, truncated, _) = ours.step(action), theirs.step(action)
                numpy.testing.assert_equal(got[:4], (obs, reward, terminated, truncated & numpy.logical_not(terminated)))
                numpy.testing.assert_array_equal(got[4].get("is_success", False), got[3])
                if terminated is True:
                    numpy.testing.assert_array_equal(ours.reset()[0], theirs.reset()[0])

    def test_reset_mask(self):
        envs = ctlbench.make_vec("Pendulum-v1", 2)
        before, _ = envs.reset(seed=0)
        after, _ = envs.reset(options={"reset_mask": numpy.array([False, True])})
        self.assertEqual((before == after).all(axis=1).tolist(), [True, False])

    def test_settings_reach_the_task_and_its_spec(self):
        env = ctlbench.make("CartPole-v1", step_limit=1000, force=0, gravity=0)
        self.assertEqual((env.spec.max_episode_steps, env.spec.reward_threshold, env.settings["force"]), (1000, 950, 0))
        first, _ = env.reset(seed=0)
        self.assertAlmostEqual(env.step(1)[0][1], first[1], places=4)
        self.assertEqual(copy.deepcopy(env).settings, env.settings)

    def test_images_goals_and_pictures(self):
        env = ctlbench.make("PixelPendulum-v0", challenge="swing-up", render_mode="rgb_array")
        obs, info = env.reset(seed=0)
        self.assertEqual((obs.shape, obs.dtype, obs.max()), ((2, 48, 48), numpy.uint8, 255))
        self.assertTrue(obs[:, 30:].any() and not info["goal"][:, 30:].any())
        self.assertGreater(len(numpy.unique(env.render().reshape(-1, 3), axis=0)), 1)
        as_bytes, exact = (ctlbench.make("NoisyCorridor-v0", image_dtype=dtype).reset(seed=1)[0] for dtype in ("uint8", "float32"))
        numpy.testing.assert_allclose(as_bytes / 255, exact, atol=0.51 / 255)

    def test_unseeded_tasks_differ(self):
        self.assertFalse((ctlbench.make("CartPole-v1").reset()[0] == ctlbench.make("CartPole-v1").reset()[0]).any())

    def test_mistakes_are_named_and_end_nothing(self):
        self.assertRaisesRegex(ValueError, 'did you mean "CartPole-v1"', ctlbench.make, "Cartpole-v1")
        self.assertRaisesRegex(ValueError, 'did you mean "gravity"', ctlbench.make, "CartPole-v1", gravty=1)
        self.assertRaisesRegex(ValueError, "num_envs", ctlbench.make_vec, "Planar-v0", 60_000)
        env = ctlbench.make("CartPole-v1")
        self.assertRaisesRegex(ValueError, "call reset", env.step, 0)
        env.reset(seed=0)
        for action, message in ((2, "from 0 to 1"), ([0, 1], "2 numbers"), (float("nan"), "NaN")):
            self.assertRaisesRegex(ValueError, message, env.step, action)
        self.assertEqual(env.step(0)[1], 1)

    @unittest.skipUnless(hasattr(os, "fork"), "needs fork and timers")
    def test_forks_and_interrupts_never_get_another_calls_reply(self):
        env = ctlbench.make("CartPole-v1")
        first, _ = env.reset(seed=0)
        if (child := os.fork()) == 0:
            env.reset(seed=1)
            os._exit(0)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
        numpy.testing.assert_allclose(env.step(0)[0][0], first[0], atol=0.002)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with self.assertRaises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.01)
            while True:
                env.reset()
        numpy.testing.assert_array_equal(env.reset(seed=0)[0], first)


class Training(unittest.TestCase):
    def test_stable_baselines3_trains_and_its_log_imports(self):
        from stable_baselines3 import A2C
        from stable_baselines3.common.env_util import make_vec_env

        folder = scratch(self)
        self.assertEqual(A2C("CnnPolicy", ctlbench.make("Corridor-v0")).learn(45).ep_info_buffer[0]["l"], 20)
        model = A2C("MlpPolicy", make_vec_env("ctlbench/CartPole-v1", 3, monitor_dir=str(folder / "log")), seed=0).learn(450)
        run("import", folder / "log", "--arm", "a2c", "--out", folder / "out")
        self.assertEqual(sorted(ctlbench.load(folder / "out").episodes["steps"]), sorted(episode["l"] for episode in model.ep_info_buffer))


STUDY = """
name = "sweep"
envs = ["CartPole-v0", "CartPole-v1"]
seeds = "0-2"
episodes = 3
[[arm]]
agent = "ace"
[arm.grid]
discount = [0.5, 0.9]
"env.gravity" = [5]
[[arm]]
agent = "ace"
label = "NA"
[[arm]]
agent = "pid"
label = "=1"
"""


class Results(unittest.TestCase):
    def test_tables_and_scores(self):
        folder = scratch(self)
        (folder / "study.toml").write_text(STUDY)
        run("run", folder / "study.toml", "--no-report", "--out", folder / "out")
        results = ctlbench.load(folder / "out")
        runs, episodes = results.runs, results.episodes
        self.assertEqual((len(runs), len(episodes)), (24, 72))
        self.assertEqual(runs.groupby(["discount", "env.gravity"]).size().to_dict(), {(0.5, 5): 6, (0.9, 5): 6, (0.95, 9.8): 6})
        self.assertEqual(set(episodes[episodes["discount"] == 0.95]["arm"]), {"NA"})
        self.assertEqual(results.tasks, ["CartPole-v0", "CartPole-v1"])
        self.assertEqual(results.scores()["=1"].tolist(), [[200, 500]] * 3)
        self.assertRaisesRegex(ValueError, "missing=", results.scores, "first_success")
        self.assertEqual(results.scores("first_success", arms=["NA"], tasks=["CartPole-v1"], missing=4)["NA"].tolist(), [[4]] * 3)
        self.assertRaisesRegex(AttributeError, "no transfer.csv", getattr, results, "transfer")
        self.assertRaisesRegex(FileNotFoundError, "load one of", ctlbench.load, folder)


class Controllers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = scratch(cls)
        run("run", "--agent", "generative", "--agent", "ace", "--seeds", "0", "--episodes", "8", "--save-models", "--no-report", "--out", cls.folder)
        (cls.file,) = cls.folder.glob("models/generative*/seed-0.safetensors")

    def final_position(self, controller):
        env = ctlbench.make("CartPole-v1", step_limit=1000)
        obs, _ = env.reset(seed=0)
        controller.reset(seed=0)
        for _ in range(1000):
            obs, _, fell, _, _ = env.step(controller.act(obs))
            self.assertFalse(fell)
        return obs[0]

    def test_it_follows_a_new_goal_and_a_new_cost(self):
        controller = ctlbench.Controller.load(self.folder, arm="generative")
        self.assertAlmostEqual(self.final_position(controller), 0, delta=0.2)
        controller.set_goal([-1, 0, 0, 0])
        self.assertAlmostEqual(self.final_position(controller), -1, delta=0.2)
        self.assertRaisesRegex(ValueError, "square_weights", controller.set_cost, square_weights=[1, 2])
        self.assertAlmostEqual(self.final_position(controller), -1, delta=0.2)
        controller.set_cost(square_weights=[0, 1, 0.2, 0.01])
        adrift = self.final_position(controller)
        controller.set_goal([1, 0, 0, 0])
        self.assertAlmostEqual(self.final_position(controller), adrift, delta=0.5)  # the position no longer has a cost

    def test_it_minimises_an_expression(self):
        controller = ctlbench.Controller.load(self.file)
        controller.set_cost("(x + 1)^2")
        self.assertRaisesRegex(ValueError, "speed", controller.set_cost, "speed")
        self.assertAlmostEqual(self.final_position(controller), -1, delta=0.2)

    def test_a_file_acts_alike_in_and_out_of_its_folder(self):
        moved = shutil.copy(self.file, scratch(self))
        outside = ctlbench.Controller.load(moved)
        self.assertEqual(self.final_position(outside), self.final_position(ctlbench.Controller.load(self.file)))

    def test_mistakes_are_named(self):
        self.assertRaisesRegex(ValueError, "choose one", ctlbench.Controller.load, self.folder)
        self.assertRaisesRegex(ValueError, "no such model", ctlbench.Controller.load, self.folder, seed=3)
        ace = ctlbench.Controller.load(self.folder, arm="ace")
        self.assertRaisesRegex(ValueError, "cannot follow a goal", ace.set_goal, [1, 0, 0, 0])
        self.assertRaisesRegex(ValueError, "3 numbers in place of 4", ace.act, [0, 0, 0])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:2])
