# The recipe of the examples beside it. docs/images.md has their commands.
version: 1
name: node
description: A driver, and a Python environment for all users
target: {os: linux}

vars:
  driver: system                       # `host` if the base image has one.

stack:
  gpu: A100                            # The builder's cards count for nothing.
  driver: {from: "${{ driver }}"}      # A container gets none.
  python: {version: "3.11", prefix: /opt/env}
  packages: [numpy]

resources:
  - package: {name: htop}

verify:
  - {id: numpy, run: [/opt/env/bin/python, -c, import numpy]}
