version: 1
name: windows-driver
description: NVIDIA's driver for Windows alone, which is also the one that WSL2 uses
target: {os: windows, arch: x86_64}

stack:
  driver: latest                       # one that is there stays until --upgrade driver
