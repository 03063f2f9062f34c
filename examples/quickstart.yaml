# A small recipe that needs neither root nor a GPU. scripts/quickstart applies it in a throw-away home.
version: 1
name: quickstart
description: A conda environment with activation scripts, a shell block and a Jupyter kernel
target: {os: linux}

resources:
  - conda_env:
      name: quickstart
      packages: [python=3.11, ipykernel]
      shell_init: [bash]
  - environment:
      name: greeting
      scope: conda
      env: quickstart
      set: {QUICKSTART_GREETING: Hello from the quickstart environment}
  - block:
      path: ~/.bashrc
      name: datasets
      content: export DATA="$HOME/data"
  - jupyter_kernel: {name: quickstart, display_name: Python (quickstart), env: quickstart}
