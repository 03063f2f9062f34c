# A derivative gets the drivers, repositories, Python and glibc of the system that it is built on.
# `os` and `release` are ID and VERSION_ID in /etc/os-release. A release covers its point releases.
derivatives:
  - {os: linuxmint, release: 22, based_on: &noble {os: ubuntu, release: "24.04", codename: noble}, source: &mint UBUNTU_CODENAME in Mint's os-release}
  - {os: linuxmint, release: 21, based_on: &jammy {os: ubuntu, release: "22.04", codename: jammy}, source: *mint}
  - {os: pop, release: "24.04", based_on: *noble, source: &pop Pop!_OS takes the number of its Ubuntu}
  - {os: pop, release: "22.04", based_on: *jammy, source: *pop}
