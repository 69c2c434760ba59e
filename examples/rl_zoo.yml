# Settings for stock PPO in RL Zoo; docs/agents.md has the commands.
NEAT/QA-v0:
  policy: MlpPolicy
  n_timesteps: !!float 5e6
  n_envs: 64
  n_steps: 1024
  batch_size: 8192
  n_epochs: 1
  gamma: 1.0
  gae_lambda: 1.0
  clip_range: 0.5
  learning_rate: !!float 3e-3
  policy_kwargs: "dict(net_arch=[64], activation_fn=nn.ReLU)"
