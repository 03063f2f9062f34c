namespace: provision
name: fleet
version: 0.1.0
readme: README.md
authors: [The provision project]
description: Ships provision to GPU hosts, reviews their plans, and rolls a recipe out
tags: [linux, gpu, cuda, nvidia]
