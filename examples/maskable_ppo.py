"""sb3-contrib's MaskablePPO learns to beat Random: pip install 'tangled-lab[envs]' sb3-contrib"""

from collections import Counter

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from tangled.interop import gymnasium


def results(board, choose, games):
    """Counts of wins (1), draws (0) and losses (-1), in either seat."""
    env, counts = gymnasium.env(board, opponent="Random"), Counter()
    for game in range(games):
        (seen, _), done = env.reset(seed=10**6 + game), False
        while not done:
            seen, reward, done, _, _ = env.step(choose(seen, env.action_masks()))
        counts[reward] += 1
    return counts


def main(board="barbell", steps=60_000, games=1000):
    torch.set_num_threads(1)  # more only slow so small a network
    envs = make_vec_env(lambda: gymnasium.env(board, opponent="Random"), n_envs=16, seed=0)
    model = MaskablePPO("MlpPolicy", envs, 2e-3, n_steps=64, batch_size=256, gamma=1, seed=0)
    model.learn(steps)
    counts = results(board, lambda seen, mask: model.predict(seen, action_masks=mask)[0], games)
    print(f"Against Random on {board}: {counts[1]} wins, {counts[-1]} losses, {counts[0]} draws")
    return counts


if __name__ == "__main__":
    main()
