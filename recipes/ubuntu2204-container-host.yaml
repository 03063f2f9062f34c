version: 1
name: ubuntu2204-container-host
description: The driver and NVIDIA's container toolkit only, as for a cluster's image
target: {os: ubuntu, release: 22.04, arch: x86_64}

vars:
  driver: ">= 535"                     # --set driver=570 names a branch, or moves to it

stack:
  driver: ${{ driver }}
  container_toolkit: latest

verify:
  - {id: containers, run: [nvidia-container-cli, info]}

extras:
  nvswitch:
    description: Fabric Manager, for machines whose GPUs are joined by NVSwitches
    stack:
      fabric_manager: latest
